// What pointers and keys do to the graph view.

import { COOLING_TICKS, NONE, nearby } from "./graph-layout.js";
import { clamp } from "./graph-painter.js";

export const DRAG_HEAT = 0.2;
const DRAG_REACH = 300; // how many of the nearest nodes react to a drag
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const KEY_HELP =
  "Arrows: move · N: next link · Enter: open · " +
  "Shift+arrows: pan · + −: zoom · 0: fit · Esc: clear";

export class Input {
  constructor(view) {
    this.view = view;
    this.pointers = new Map();
    this.gesture = null;
    const { canvas } = view;
    view.on(canvas, "pointerdown", (event) => this.press(event));
    view.on(canvas, "pointermove", (event) => this.move(event));
    view.on(canvas, "pointerup", (event) => this.release(event));
    view.on(canvas, "pointercancel", (event) => this.release(event));
    view.on(canvas, "pointerleave", () => view.hover(NONE));
    view.on(canvas, "click", () => this.click());
    view.on(canvas, "wheel", (event) => this.wheel(event));
    view.on(canvas, "keydown", (event) => this.key(event));
    view.on(view.filter, "keydown", (event) => this.filterKey(event));
  }

  // Mouse, pen and touch.

  pointOf(event) {
    const box = this.view.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  press(event) {
    const { view } = this;
    if (event.button !== 0) return;
    const start = this.pointOf(event);
    const slack = event.pointerType === "touch" ? 12 : 4;
    view.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, start);
    const alone = this.pointers.size === 1;
    const node = alone ? view.painter.nodeAt(start, slack) : NONE;
    this.gesture = { node, start, slack, moved: !alone, dragging: false };
    this.tapped = null;
    view.hover(node);
  }

  move(event) {
    const { view, gesture, pointers } = this;
    const point = this.pointOf(event);
    const last = pointers.get(event.pointerId);
    if (!last) {
      if (!gesture) view.hover(view.painter.nodeAt(point, 4));
      return;
    }
    const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    gesture.moved ||= apart(point, gesture.start) > gesture.slack;
    if (!gesture.moved) return;
    pointers.set(event.pointerId, point);
    const other = [...pointers.values()].find((held) => held !== point);
    const middle = (a) => ({ x: (a.x + other.x) / 2, y: (a.y + other.y) / 2 });
    const spread = (a) => Math.max(1, apart(a, other));
    if (other) view.steer(middle(last), middle(point), spread(point) / spread(last));
    else if (gesture.node === NONE) view.steer(last, point);
    else this.drag(gesture, point);
  }

  /** The node leaves the simulation, so it stays under the pointer and then where it is dropped. */
  drag(gesture, point) {
    const { view } = this;
    const { layout, graph } = view;
    if (!gesture.dragging) {
      const unsettled = layout.progress < 1 && layout.moving.length >= graph.shown.length - 1;
      const moving = unsettled ? graph.shown : nearby(graph, gesture.node, DRAG_REACH);
      layout.warm(DRAG_HEAT, Int32Array.from(moving).filter((i) => i !== gesture.node));
      view.container.dataset.settled = "false";
      gesture.dragging = true;
    }
    ({ x: layout.x[gesture.node], y: layout.y[gesture.node] } = view.toWorld(point));
    layout.ticks = 0;
    view.follow(null);
  }

  release(event) {
    const { view } = this;
    if (!this.pointers.delete(event.pointerId) || this.pointers.size > 0) return;
    const { gesture } = this;
    if (gesture.dragging) view.layout.ticks = COOLING_TICKS / 2;
    if (!gesture.moved && event.type === "pointerup") this.tapped = gesture.node;
    this.gesture = null;
    view.wake();
  }

  // Opening waits for the click, which would otherwise land on whatever replaces the graph.
  click() {
    const { view, tapped } = this;
    this.tapped = null;
    if (tapped === NONE) view.select(NONE);
    else if (view.nodes[tapped]) view.onOpen?.(view.nodes[tapped]);
  }

  wheel(event) {
    const { view } = this;
    event.preventDefault();
    const point = this.pointOf(event);
    const pixels = event.deltaY * [1, 30, view.height][event.deltaMode];
    const rate = event.ctrlKey ? 0.01 : 0.002; // a pinch on a touchpad comes with ctrlKey
    view.steer(point, point, Math.exp(clamp(-pixels * rate, -0.7, 0.7)));
  }

  // The keyboard.

  key(event) {
    const { view } = this;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, shiftKey } = event;
    const arrow = ARROWS[key];
    if (arrow && shiftKey) view.steer({ x: 80 * arrow[0], y: 80 * arrow[1] }, { x: 0, y: 0 });
    else if (arrow) view.visit(this.nextTowards(...arrow));
    else if (key === "+" || key === "=") view.zoomStep(1.5);
    else if (key === "-") view.zoomStep(1 / 1.5);
    else if (key === "0") view.fit();
    else if (view.selected === NONE) return;
    else if (key === "Enter" || key === " ") view.onOpen?.(view.nodes[view.selected]);
    else if (key === "n" || key === "N") this.nextLink(shiftKey ? -1 : 1);
    else if (key === "Escape") view.select(NONE);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  filterKey(event) {
    const { view } = this;
    if (event.isComposing || !view.matches) return;
    if (event.key === "Enter" && view.matches.size) {
      const [best] = view.matches;
      view.canvas.focus();
      view.visit(best);
      view.centre(best);
    } else if (event.key === "Escape") {
      view.filter.value = "";
      view.applyFilter();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  /** The nearest node in a direction, among the filter's if any; at first, the best linked. */
  nextTowards(dx, dy) {
    const { view } = this;
    const { x, y } = view.layout;
    const from = view.selected;
    const candidates = view.matches?.size ? [...view.matches] : view.graph.shown;
    if (from === NONE) return candidates[0] ?? NONE;
    let [best, least] = [from, Infinity];
    for (const i of candidates) {
      const along = (x[i] - x[from]) * dx + (y[i] - y[from]) * dy;
      const cost = along + 2.5 * Math.abs((x[i] - x[from]) * dy - (y[i] - y[from]) * dx);
      if (along > 0 && cost < least) [best, least] = [i, cost];
    }
    return best;
  }

  /** Steps through the neighbours of the node that was selected when the stepping began. */
  nextLink(step) {
    const { view } = this;
    const { stops, at } = view.tour ?? {
      stops: [view.selected, ...view.graph.neighbours[view.selected]],
      at: 0,
    };
    const next = (at + step + stops.length) % stops.length;
    view.visit(stops[next]);
    view.tour = { stops, at: next };
  }
}
