"""How often `recall` brings a relevant page, and how often it speaks when it should be silent.

python benchmarks/recall_questions.py DATA [--split test|tuning] [--work FOLDER]

Each set's questions are asked of its own base, and of the other set's, where nothing answers them.
"""

from itertools import permutations
from statistics import mean

from quality import scratch_home, tasks

import lorewell

QUESTIONS = 300


def main() -> None:
    with scratch_home(__doc__) as (options, work), lorewell.Workspace() as workspace:
        sets = [t for t in tasks(options.data, options.split) if t.name in ("locomo", "scifact")]
        print("| Base | Mode | Finds a relevant page | Answers an unrelated question |")
        print("|---|---|---|---|")
        for task, other in permutations(sets, 2):
            own, foreign = (
                t.questions()[:: len(t.questions()) // QUESTIONS] for t in (task, other)
            )
            with task.base(work) as base:
                bases = [base.path]
            for mode in ("keyword", "auto"):
                found = mean(
                    any(hit.id in relevant for hit in workspace.recall(text, bases, mode=mode).hits)
                    for text, relevant in own
                )
                noise = mean(bool(workspace.recall(q, bases, mode=mode).hits) for q, _ in foreign)
                print(f"| {task.name} | {mode} | {found:.0%} | {noise:.0%} |")


if __name__ == "__main__":
    main()
