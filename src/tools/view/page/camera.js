// Pans and zooms the SVG in the page's main area, the stage.
class Camera {
  constructor(stage, onTap) {
    this.stage = stage;
    this.pointers = new Map();
    stage.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      this.pointers.set(event.pointerId, event);
      this.pressed = event.target;
      this.travel = 0;
      stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("pointermove", (event) => this.drag(event));
    stage.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    stage.addEventListener("pointerup", (event) => {
      if (this.pointers.delete(event.pointerId) && this.travel < 5) onTap(this.pressed);
    });
  }

  // Shows a whole graph if it is readable at that size, and otherwise its top, around the box
  // `first`.
  show(svg, first) {
    this.scene = svg.querySelector(".graph");
    this.width = Number(svg.getAttribute("width"));
    this.height = Number(svg.getAttribute("height"));
    if (this.fittingScale() > 0.7 || !first) return this.fit();
    const { x, y } = Camera.centreOf(first);
    const middle = this.width < this.stage.clientWidth ? this.width / 2 : x;
    this.place(this.stage.clientWidth / 2 - middle, 50 - y, 1);
  }

  static centreOf(box) {
    const { e, f } = box.transform.baseVal[0].matrix;
    const { width, height } = box.querySelector("rect");
    return { x: e + width.baseVal.value / 2, y: f + height.baseVal.value / 2 };
  }

  fittingScale() {
    return Math.min(this.stage.clientWidth / this.width, this.stage.clientHeight / this.height, 1);
  }

  place(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.stage.classList.toggle("far", scale < 0.3);
  }

  centreOn({ x, y }, scale) {
    this.place(this.stage.clientWidth / 2 - x * scale, this.stage.clientHeight / 2 - y * scale, scale);
  }

  fit() {
    this.centreOn({ x: this.width / 2, y: this.height / 2 }, this.fittingScale());
  }

  visit(box) {
    this.centreOn(Camera.centreOf(box), Math.max(this.scale, 1));
  }

  pan(x, y) {
    this.place(this.x + x, this.y + y, this.scale);
  }

  // The point of the stage at (x, y) stays where it is.
  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale() / 2), 4);
    const change = scale / this.scale;
    this.place(x - (x - this.x) * change, y - (y - this.y) * change, scale);
  }

  zoomAt(factor, { clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    this.zoom(factor, clientX - left, clientY - top);
  }

  // Browsers report a pinch on a trackpad as a wheel event with Ctrl.
  onWheel(event) {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (!event.ctrlKey && !event.metaKey) return this.pan(-event.deltaX * unit, -event.deltaY * unit);
    this.zoomAt(Math.exp(-Math.min(Math.max(event.deltaY * unit, -30), 30) / 100), event);
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    this.pointers.set(event.pointerId, event);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.travel += apart(event, before);
    const other = [...this.pointers.values()].find((one) => one !== event);
    if (other) this.zoomAt(apart(event, other) / Math.max(apart(before, other), 1), other);
    else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
  }
}
