// The part of the map in sight: zooming, dragging, and between metres and pixels.

const MOST_ZOOM = 200, DRAG_PIXELS = 4, OUTLYING = 0.01;

function fitCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

class View {
  constructor(canvas, bounds, { onChange, onClick, onHover }) {
    Object.assign(this, { canvas, bounds, onChange, zoom: 1, centre: [0, 0] });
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
      this.pin(this.toMetres(grip), at(event));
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
    this.scale = this.zoom * Math.min(this.width / (east - west), this.height / (north - south));
    const within = (value, low, high) => {
      const half = (high - low) / 2 / this.zoom;
      return Math.max(low + half, Math.min(high - half, value));
    };
    this.centre = [within(this.centre[0], west, east), within(this.centre[1], south, north)];
  }

  // Zoom in if a few far places would leave all the others in a corner.
  focusOn(xs, ys) {
    const [[west, east], [south, north]] = [xs, ys].map((values) => {
      const sorted = Float64Array.from(values).sort(), few = Math.floor(OUTLYING * sorted.length);
      return [sorted[few], sorted.at(-1 - few)];
    });
    this.measure();
    const zoom = (0.9 * Math.min(this.width / (east - west), this.height / (north - south))) / this.scale;
    if (xs.length * OUTLYING < 1 || zoom < 1.5 || zoom > MOST_ZOOM) return;
    [this.zoom, this.centre] = [zoom, [(west + east) / 2, (south + north) / 2]];
  }

  toPixels([x, y]) {
    const { width, height, scale, centre } = this;
    return [width / 2 + (x - centre[0]) * scale, height / 2 - (y - centre[1]) * scale];
  }

  toMetres([left, top]) {
    const { width, height, scale, centre } = this;
    return [centre[0] + (left - width / 2) / scale, centre[1] - (top - height / 2) / scale];
  }

  // Shift the map so that `place` lies under `pixel`.
  pin(place, pixel) {
    const under = this.toMetres(pixel);
    this.centre = this.centre.map((value, axis) => value + place[axis] - under[axis]);
    this.onChange();
  }

  zoomBy(factor, pixel = [this.width / 2, this.height / 2]) {
    const place = this.toMetres(pixel);
    this.zoom = Math.max(1, Math.min(MOST_ZOOM, this.zoom * factor));
    this.canvas.classList.toggle("zoomed", this.zoom > 1);
    this.measure();
    this.pin(place, pixel);
  }
}
