// Draws a plan as a graph. The server has placed the steps.

import { h } from "../dom.js";
import { option, setOption } from "../state.js";

/** Smaller than this, the names cannot be read, so the graph scrolls instead. */
const LEAST_READABLE = 0.7;
const NAME_CHARS = 21;
const FEWEST_AT_FIRST = 4;
const MOST_AT_FIRST = 30;

export function direction() {
  return innerWidth < 640 ? "down" : "across";
}

/** On a phone it would push the steps off the screen. @param {number} steps */
export function isGraphOpen(steps) {
  return option(["graph"], steps >= FEWEST_AT_FIRST && steps <= MOST_AT_FIRST && direction() === "across");
}

/** A curve from end to end that leaves and meets each point along the graph's direction. @param {[number, number][]} points */
function curve(points) {
  const isAcross = direction() === "across";
  const parts = points.slice(1).map(([x, y], at) => {
    const [lastX, lastY] = points[at];
    const [midX, midY] = [(lastX + x) / 2, (lastY + y) / 2];
    return isAcross ? `C${midX} ${lastY} ${midX} ${y} ${x} ${y}` : `C${lastX} ${midY} ${x} ${midY} ${x} ${y}`;
  });
  return `M${points[0].join(" ")}${parts.join("")}`;
}

/** Steps of one tool are told apart by their titles. @param {StepView} step @param {StepView[]} steps */
function nameOf({ id, tool, title }, steps) {
  const isShared = title && steps.some((other) => other.id !== id && other.tool === tool && other.title !== title);
  const name = isShared ? title : tool.length > NAME_CHARS ? tool.replace(/^.*?__/, "") : tool;
  return name.length > NAME_CHARS ? `${name.slice(0, NAME_CHARS - 1)}…` : name;
}

/** @param {PlanView} view @param {(id: string) => string | undefined} statusOf @param {(id: string) => void} select */
export function graph({ layout, steps }, statusOf, select) {
  if (!layout)
    return h("p", { class: "muted" }, "There is no drawing of this plan. One of over 500 steps is too large.");
  const { width, height, node_width: wide, node_height: tall } = layout;
  const centres = new Map(steps.map((step, at) => [step.id, layout.nodes[at]]));

  /** @param {string} id @param {number} side @returns {[number, number]} */
  const port = (id, side) => {
    const [x, y] = centres.get(id) ?? [0, 0];
    return direction() === "across" ? [x + (side * wide) / 2, y] : [x, y + (side * tall) / 2];
  };
  const edges = layout.edges.map(({ from, to, carries_data, points }) => {
    const bends = points.length > 3 ? points.slice(1, -1) : [];
    const d = curve([port(from, 1), ...bends, port(to, -1)]);
    return h("path", { class: carries_data ? "edge" : "edge order", d, "marker-end": "url(#arrow)" });
  });
  const nodes = steps.map((step, at) => {
    const [[x, y], status] = [layout.nodes[at], statusOf(step.id)];
    const transform = `translate(${x - wide / 2} ${y - tall / 2})`;
    return h(
      "g",
      {
        key: step.id,
        class: "node",
        transform,
        "data-effect": step.effect,
        "data-status": status,
        onClick: () => select(step.id),
      },
      h("title", {}, `${step.id}: ${step.tool}`),
      h("rect", { width: wide, height: tall, rx: 10 }),
      h("text", { class: "name", x: 13, y: 24 }, nameOf(step, steps)),
      h("circle", { cx: 17, cy: 39.5, r: 4 }),
      h(
        "text",
        { class: "detail", x: 27, y: 43.5 },
        `${step.id.slice(0, 10)} · ${status?.replace("_", " ") ?? step.effect}`,
      ),
    );
  });
  const arrow = h(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    h("path", { d: "M0 0 8 4 0 8z" }),
  );

  const room = Math.min(innerWidth, 1040) - 72;
  const whole = Math.min(1, room / width, 400 / height);
  const scale = Math.min(2, Math.max(option(["zoom"], Math.max(Math.min(1, room / width), LEAST_READABLE)), whole));
  /** @param {string} label @param {number} wanted @param {string} [name] */
  const zoom = (label, wanted, name) =>
    h("button", { type: "button", "aria-label": name, onClick: () => setOption(["zoom"], wanted) }, label);
  const size = { viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale };
  const picture = h("svg", { ...size, role: "img", "aria-label": "The same steps as a graph" }, arrow, edges, nodes);
  return h(
    "div",
    { class: "graph" },
    whole < 1 &&
      h(
        "div",
        { class: "zoom" },
        zoom("−", scale / 1.4, "Zoom out"),
        zoom("+", scale * 1.4, "Zoom in"),
        zoom("Fit", whole),
      ),
    h("div", { class: "frame", tabindex: 0, role: "group", "aria-label": "Graph" }, picture),
  );
}
