// The part of the map in sight: zooming, dragging, and between metres and pixels.

const MOST_ZOOM = 200, DRAG_PIXELS = 4, OUTLYING = 0.01;
// Shares of the map's width and height: what framed places fill, and what a followed one may roam.
const FRAMED = 0.65, ROAMED = 0.8;

function fitCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

class View {
  constructor(canvas, bounds, { onChange, onMove, onClick, onHover }) {
    Object.assign(this, { canvas, bounds, onChange, onMove, zoom: 1, centre: [0, 0] });
    const at = (event) => [event.offsetX, event.offsetY];
    let grip = null, dragged = false;
    canvas.onpointerdown = (event) => {
      [grip, dragged] = [at(event), false];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!grip) return onHover(at(event));
      dragged ||= Math.hypot(event.offsetX - grip[0], event.offsetY - grip[1]) > DRAG_PIXELS;
      if (!dragged) return;
      this.moveBy(grip[0] - event.offsetX, grip[1] - event.offsetY);
      grip = at(event);
    };
    canvas.onpointerup = canvas.onpointercancel = () => (grip = null);
    canvas.onclick = (event) => dragged || onClick(at(event));
    canvas.ondblclick = (event) => this.zoomBy(2, at(event));
    // A plain wheel scrolls the page. A pinch on a touchpad arrives as Ctrl and wheel.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), at(event));
    }, { passive: false });
  }

  measure() {
    const { west, east, south, north } = this.bounds;
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.zoom = Math.max(1, Math.min(MOST_ZOOM, this.zoom));
    this.scale = this.zoom * this.scaleToFit(east - west, north - south);
    this.canvas.classList.toggle("zoomed", this.zoom > 1);
    // The whole map stays put. From twice its size on, any place can come to the middle.
    const within = (value, low, high) => {
      const margin = ((high - low) / 2) * Math.max(0, 2 - this.zoom);
      return Math.max(low + margin, Math.min(high - margin, value));
    };
    this.centre = [within(this.centre[0], west, east), within(this.centre[1], south, north)];
  }

  scaleToFit(across, up) {
    return Math.min(this.width / across, this.height / up);
  }

  get middle() {
    return [this.width / 2, this.height / 2];
  }

  // Show places so that they fill a share of the map. The outermost few on each side may be left out.
  frame(places, { share = FRAMED, outlying = 0, leastMetres = 0 } = {}) {
    const [[west, east], [south, north]] = [0, 1].map((axis) => {
      const sorted = Float64Array.from(places, (place) => place[axis]).sort();
      const few = Math.floor(outlying * sorted.length);
      return [sorted[few], sorted.at(-1 - few)];
    });
    this.measure();
    const fit = this.scaleToFit(Math.max(east - west, leastMetres), Math.max(north - south, leastMetres));
    this.zoom *= (share * fit) / this.scale;
    this.centre = [(west + east) / 2, (south + north) / 2];
  }

  // The whole map, unless a few far places would leave all the others in a corner of it.
  frameMost(places) {
    if (places.length * OUTLYING < 1) return;
    this.frame(places, { share: 0.9, outlying: OUTLYING });
    if (this.zoom < 1.5 || this.zoom > MOST_ZOOM) this.zoom = 1;
  }

  // Bring a place back to the middle if it nears the edge. Returns whether the map has moved.
  keepInSight(place) {
    const pixel = this.toPixels(place), before = this.centre;
    if (this.middle.every((half, axis) => Math.abs(pixel[axis] - half) <= ROAMED * half)) return false;
    this.centre = place;
    this.measure();
    return this.centre.some((value, axis) => value !== before[axis]);
  }

  toPixels([x, y]) {
    const { width, height, scale, centre } = this;
    return [width / 2 + (x - centre[0]) * scale, height / 2 - (y - centre[1]) * scale];
  }

  toMetres([left, top]) {
    const { width, height, scale, centre } = this;
    return [centre[0] + (left - width / 2) / scale, centre[1] - (top - height / 2) / scale];
  }

  // By the user's own hand, in pixels.
  moveBy(right, down) {
    this.centre = this.toMetres([this.width / 2 + right, this.height / 2 + down]);
    this.onMove();
    this.onChange();
  }

  // What lies under `pixel` stays there.
  zoomBy(factor, pixel = this.middle) {
    const place = this.toMetres(pixel);
    this.zoom *= factor;
    this.measure();
    const under = this.toMetres(pixel);
    this.centre = this.centre.map((value, axis) => value + place[axis] - under[axis]);
    if (pixel.some((value, axis) => value !== this.middle[axis])) this.onMove();
    this.onChange();
  }
}
