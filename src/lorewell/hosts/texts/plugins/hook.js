// Passes this host's events to `lorewell hook`, which decides everything.
import { execFile } from "node:child_process";

const { command, env } = LAUNCHER;

// It gives {} on any failure, since memory must never stop the host.
function hook(name, event) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, timeout: 30000, windowsHide: true };
    const child = execFile(command[0], [...command.slice(1), "hook"], options, (_, output) => {
      try {
        resolve(JSON.parse(output));
      } catch {
        resolve({});
      }
    });
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify({ hook_event_name: name, ...event }));
  }).catch(() => ({}));
}

async function contextFor(name, event) {
  return (await hook(name, event)).hookSpecificOutput?.additionalContext ?? "";
}
