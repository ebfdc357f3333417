// The graph view: its controls, its camera, and what is highlighted.

import { DRAG_HEAT, Input, KEY_HELP } from "./graph-input.js";
import { Layout, NONE, bounds, subgraph } from "./graph-layout.js";
import { Painter, clamp, element, titleOf } from "./graph-painter.js";

const MAX_ZOOM = 6;
const FIT_ZOOM = 1.8;
const fold = (text) => text.normalize("NFKC").toLowerCase();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

class GraphView {
  constructor(container, data, { onOpen, focus }) {
    this.container = container;
    this.data = data;
    this.nodes = data.nodes;
    this.onOpen = onOpen;
    this.graph = subgraph(data, true);
    this.layout = new Layout(this.graph);
    this.camera = { x: 0, y: 0, zoom: 1 };
    this.width = this.height = this.dimming = 0;
    this.frame = this.frames = this.lastFrame = 0;
    this.hovered = NONE;
    this.matches = null; // the filter's nodes, when there is a filter
    this.calm = matchMedia("(prefers-reduced-motion: reduce)");
    this.listeners = new AbortController();
    this.build();
    this.painter = new Painter(this);
    this.input = new Input(this);
    this.listen();
    this.select(this.nodes.findIndex((node) => node.id === focus));
    if (this.selected === NONE) this.fit();
    else this.centre(this.selected);
    container.dataset.settled = "false";
  }

  build() {
    const root = (this.root = element(this.container, "div", "view"));
    const bar = element(root, "div", "bar");
    this.filter = element(bar, "input", "filter", {
      type: "search",
      placeholder: "Filter…",
      "aria-label": "Filter the graph",
    });
    const toggle = element(bar, "label", "toggle");
    this.sources = element(toggle, "input", "sources", { type: "checkbox", checked: "" });
    toggle.append("Include sources");
    this.canvas = element(root, "canvas", "canvas", {
      tabindex: "0",
      role: "application",
      "aria-label": `Graph of links. ${KEY_HELP}`,
    });
    const zoom = element(root, "div", "zoom");
    for (const [sign, title, action] of [
      ["+", "Zoom in", () => this.zoomStep(1.5)],
      ["−", "Zoom out", () => this.zoomStep(1 / 1.5)],
      ["Fit", "Fit to view", () => this.fit()],
    ]) {
      const attributes = { type: "button", title, "aria-label": title };
      this.on(element(zoom, "button", "button", attributes, sign), "click", action);
    }
    const footer = element(root, "div", "footer");
    element(footer, "div", "help", { "aria-hidden": "true" }, KEY_HELP);
    this.status = element(footer, "div", "status", { role: "status" });
    this.covered = () =>
      [bar, zoom, footer].map((e) => [e.offsetLeft, e.offsetTop, e.offsetWidth, e.offsetHeight]);
  }

  on(target, type, handler) {
    target.addEventListener(type, handler, { signal: this.listeners.signal, passive: false });
  }

  listen() {
    this.on(this.filter, "input", () => this.applyFilter());
    this.on(this.sources, "change", () => this.applySources());
    this.on(this.root, "transitionend", () => this.wake()); // a swatch changed with the theme
    this.on(window, "resize", () => this.wake()); // the pixel ratio may have changed
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.height = contentRect.height;
      this.wake();
    });
    this.observer.observe(this.canvas);
  }

  destroy() {
    this.listeners.abort();
    this.observer.disconnect();
    cancelAnimationFrame(this.frame);
    clearTimeout(this.resting);
    this.root.remove();
    delete this.container.dataset.settled;
  }

  // Frames run only while something changes.

  wake() {
    this.frame ||= requestAnimationFrame((now) => this.step(now));
  }

  step(now) {
    const { layout } = this;
    const first = this.painter.colours === undefined;
    const since = Math.min(now - (this.lastFrame || now - 16), 250); // a hidden tab has no frames
    this.frame = this.lastFrame = 0;
    if (!this.width || !this.height) return;
    const dragging = this.input.gesture?.dragging;
    if (dragging) layout.tick(DRAG_HEAT);
    else if (layout.progress < 1) layout.advance(this.calm.matches ? Infinity : 5, since);
    const cooling = dragging || layout.progress < 1;
    const ease = first || this.calm.matches ? 1 : 1 - Math.exp(-since / 70);
    const flying = this.fly(ease);
    const dim = this.lit() ? 1 : 0;
    this.dimming += (dim - this.dimming) * (Math.abs(dim - this.dimming) < 0.05 ? 1 : ease);
    this.moving = cooling || flying || this.steering;
    // A large graph takes longer to draw than to move, so while it cools most frames only move it.
    const period = Math.min(4, Math.ceil(this.graph.shown.length / 1500)) || 1;
    const due = !this.calm.matches && this.frames++ % period === 0;
    if (due || dragging || this.steering || !cooling) this.painter.draw();
    if (cooling || flying || this.dimming !== dim) {
      this.lastFrame = now;
      this.wake();
    }
    if (!cooling && !flying) this.container.dataset.settled = "true";
  }

  // The camera follows `goal`, a function as the nodes may still move, until the user steers.

  /** Moves the camera part of the way to its goal, and says whether any way is left. */
  fly(ease) {
    if (!this.goal) return false;
    const { camera } = this;
    const goal = this.goal();
    const away = Math.hypot(goal.x - camera.x, goal.y - camera.y) * goal.zoom;
    const far = ease < 1 && (away > 1 || Math.abs(goal.zoom / camera.zoom - 1) > 0.004);
    for (const key in goal) camera[key] += (goal[key] - camera[key]) * (far ? ease : 1);
    return far;
  }

  follow(goal) {
    this.goal = goal;
    this.wake();
  }

  framing(nodes) {
    if (nodes.length === 0) return { x: 0, y: 0, zoom: 1 };
    const { left, top, right, bottom } = bounds(nodes, this.layout.x, this.layout.y);
    const zoom = this.zoomToHold(right - left, bottom - top);
    return { x: (left + right) / 2, y: (top + bottom) / 2, zoom };
  }

  zoomToHold(width, height) {
    const across = Math.max(this.width * 0.84, this.width - 180);
    const down = Math.max(this.height * 0.6, this.height - 130);
    return Math.min(FIT_ZOOM, across / (width + 1), down / (height + 1));
  }

  fit() {
    this.follow(() => this.framing(this.matches?.size ? [...this.matches] : this.graph.shown));
  }

  /** Keeps a node in the middle, with its neighbours in view. */
  centre(i) {
    const { x, y } = this.layout;
    this.follow(() => {
      const box = bounds([i, ...this.graph.neighbours[i]], x, y);
      const width = 2 * Math.max(x[i] - box.left, box.right - x[i]);
      const height = 2 * Math.max(y[i] - box.top, box.bottom - y[i]);
      return { x: x[i], y: y[i], zoom: this.zoomToHold(width, height) };
    });
  }

  allowedZoom(zoom) {
    return clamp(zoom, this.framing(this.graph.shown).zoom / 4, MAX_ZOOM);
  }

  zoomStep(factor) {
    const from = this.goal?.() ?? this.camera;
    const goal = { ...from, zoom: this.allowedZoom(from.zoom * factor) };
    this.follow(() => goal);
  }

  /** Brings what is under `from` to `to`, and zooms around it. */
  steer(from, to, factor = 1) {
    const { camera } = this;
    const held = this.toWorld(from);
    if (factor !== 1) camera.zoom = this.allowedZoom(camera.zoom * factor);
    const now = this.toWorld(to);
    camera.x += held.x - now.x;
    camera.y += held.y - now.y;
    this.steering = true;
    clearTimeout(this.resting);
    this.resting = setTimeout(() => {
      this.steering = false;
      this.wake();
    }, 150);
    this.follow(null);
  }

  toWorld(point) {
    const { x, y, zoom } = this.camera;
    return { x: x + (point.x - this.width / 2) / zoom, y: y + (point.y - this.height / 2) / zoom };
  }

  // What is highlighted.

  get active() {
    return this.hovered === NONE ? this.selected : this.hovered;
  }

  /** The nodes that stay bright while the rest dim, or null. */
  lit() {
    const { active } = this;
    return active === NONE ? this.matches : new Set([active, ...this.graph.neighbours[active]]);
  }

  hover(i) {
    if (i === this.hovered) return;
    this.hovered = i;
    this.canvas.classList.toggle("graph-pointing", i !== NONE);
    this.wake();
  }

  select(i) {
    const { shown, ends, degree } = this.graph;
    this.selected = i;
    this.tour = null;
    let text = `${counted(shown.length, "node")} · ${counted(ends.length / 2, "link")}`;
    if (i !== NONE) {
      text = `${titleOf(this.nodes[i])} · ${this.nodes[i].kind} · ${counted(degree[i], "link")}`;
    } else if (this.matches) {
      text = `${this.matches.size.toLocaleString("en")} of ${counted(shown.length, "node")}`;
    } else if (shown.length === 0) {
      text = "Nothing to show yet";
    }
    this.status.textContent = text;
    this.wake();
  }

  visit(i) {
    if (i === NONE) return;
    const { zoom } = this.goal?.() ?? this.camera;
    this.hover(NONE);
    this.select(i);
    this.follow(() => ({ x: this.layout.x[i], y: this.layout.y[i], zoom }));
  }

  applyFilter() {
    const words = fold(this.filter.value).split(/\s+/).filter(Boolean);
    this.folded ??= this.nodes.map((node) => fold(`${titleOf(node)} ${node.id}`));
    const matching = (i) => words.every((word) => this.folded[i].includes(word));
    this.matches = words.length ? new Set(this.graph.shown.filter(matching)) : null;
    this.hover(NONE);
    this.select(NONE);
    this.fit();
  }

  applySources() {
    this.graph = this.layout.graph = subgraph(this.data, this.sources.checked);
    this.layout.warm(0.5, this.graph.shown);
    this.container.dataset.settled = "false";
    this.applyFilter();
  }
}

/**
 * Draws `data` ({nodes: [{id, title, kind}], edges: [[index, index]]}) to fill `container`, whose
 * `data-settled` is "true" once the layout is at rest. `onOpen` is called with an opened node;
 * `focus` is the id of a node to centre and highlight.
 */
export function mountGraph(container, data, { onOpen, focus } = {}) {
  const view = new GraphView(container, data, { onOpen, focus });
  return { destroy: () => view.destroy() };
}
