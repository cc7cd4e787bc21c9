// Draws a plan as a graph. The server has placed the steps.

import { h, svg } from "./dom.js";

/** Smaller than this, the names cannot be read, so the graph scrolls instead. */
const LEAST_READABLE = 0.7;
const NAME_CHARS = 21;

export function direction() {
  return innerWidth < 640 ? "down" : "across";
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

/**
 * @param {PlanView} view @param {(id: string) => void} select
 * @returns {{element: HTMLElement, mark: (id: string, status: string) => void}}
 */
export function graph({ layout, steps }, select) {
  if (!layout) return { element: h("p", { class: "muted" }, "This plan is too large to draw."), mark() {} };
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
    return svg("path", { class: carries_data ? "edge" : "edge order", d, "marker-end": "url(#arrow)" });
  });
  const nodes = steps.map((step, at) => {
    const [x, y] = layout.nodes[at];
    const transform = `translate(${x - wide / 2} ${y - tall / 2})`;
    return svg(
      "g",
      { class: "node", transform, "data-effect": step.effect, onclick: () => select(step.id) },
      svg("title", {}, `${step.id}: ${step.tool}`),
      svg("rect", { width: wide, height: tall, rx: 10 }),
      svg("text", { class: "name", x: 13, y: 24 }, nameOf(step, steps)),
      svg("circle", { cx: 17, cy: 39.5, r: 4 }),
      svg("text", { class: "detail", x: 27, y: 43.5 }, `${step.id.slice(0, 10)} · ${step.effect}`),
    );
  });
  const arrow = svg(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    svg("path", { d: "M0 0 8 4 0 8z" }),
  );
  const label = "The plan as a graph. The list below has the same steps.";
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    arrow,
    edges,
    nodes,
  );
  const frame = h("div", { class: "frame", tabindex: 0, role: "group", "aria-label": "Graph" }, picture);

  const room = Math.min(innerWidth, 1040) - 72;
  const whole = Math.min(1, room / width, 400 / height);
  let scale = 1;
  /** @param {number} wanted */
  const zoom = (wanted) => {
    scale = Math.min(2, Math.max(wanted, whole));
    picture.setAttribute("width", String(width * scale));
    picture.setAttribute("height", String(height * scale));
  };
  zoom(Math.max(Math.min(1, room / width), LEAST_READABLE));
  const controls = h(
    "div",
    { class: "zoom" },
    h("button", { type: "button", "aria-label": "Zoom out", onclick: () => zoom(scale / 1.4) }, "−"),
    h("button", { type: "button", "aria-label": "Zoom in", onclick: () => zoom(scale * 1.4) }, "+"),
    h("button", { type: "button", onclick: () => zoom(whole) }, "Fit"),
  );
  const byId = new Map(steps.map((step, at) => [step.id, nodes[at]]));
  return {
    element: h("div", { class: "graph" }, whole < 1 && controls, frame),
    mark(id, status) {
      const node = byId.get(id);
      if (!node || node.dataset.status === status) return;
      node.dataset.status = status;
      node.lastElementChild?.replaceChildren(`${id.slice(0, 10)} · ${status.replace("_", " ")}`);
    },
  };
}
