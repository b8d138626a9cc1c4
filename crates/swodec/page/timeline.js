// Draws the timeline, and lets the reader zoom and pan it. Times are in cycles.

/**
 * The data is described at `Timeline` in the crate swo-analysis.
 * @typedef {{from: number, to: number}} Stretch
 * @typedef {{group: string, name: string, times: number[], sizes: (number|null)[], notes: number[],
 *   outline: ([number, number]|null)[]}} Track
 * @typedef {{whole: Stretch, detail: Stretch[], bucket: number, tracks: Track[], notes: string[]}} Timeline
 * @typedef {{track: Track, top: number, height: number}} Row
 */

const AXIS_HEIGHT = 28;
const ROW_HEIGHT = 22;
const VALUE_HEIGHT = 52;
const SHORTEST_VIEW = 20;
const ZOOM_STEP = 1.5;
const PAN_STEP = 0.2;
/** A moment is shown with at least so many cycles round it. */
const SURROUNDINGS = 20000;
/** In pixels. */
const WIDEST_BUCKET = 30;
const RUNS = ["handler", "thread", "tag"];

class View {
  /** @param {HTMLElement} section @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2D} pen */
  constructor(section, canvas, pen) {
    this.section = section;
    this.canvas = canvas;
    this.pen = pen;
    /** @type {Timeline} */
    this.data = JSON.parse(section.dataset.timeline ?? "");
    this.clock = Number(section.dataset.clock);
    this.shown = this.data.whole;
    /** @type {Stretch|undefined} */
    this.marked = undefined;
    /** @type {number[][]} */
    this.buckets = [];
    this.isPrinted = false;
    this.width = 0;
    this.gutter = 0;
    this.height = AXIS_HEIGHT;
    /** @type {Row[]} */
    this.rows = this.data.tracks.map((track) => {
      const height = track.group === "value" ? VALUE_HEIGHT : ROW_HEIGHT;
      this.height += height;
      return { track, top: this.height - height, height };
    });
  }

  get isTall() {
    return this.height > innerHeight;
  }

  get length() {
    return this.shown.to - this.shown.from;
  }

  /** @param {number} time */
  x(time) {
    return this.gutter + ((time - this.shown.from) / this.length) * (this.width - this.gutter);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.shown.from + ((x - this.gutter) / (this.width - this.gutter)) * this.length;
  }

  /** @param {number} cycles */
  duration(cycles) {
    if (!this.clock) return `${Math.round(cycles)} cycles`;
    const seconds = cycles / this.clock;
    const power = Math.max(0, [1, 1e-3, 1e-6, 0].findIndex((least) => seconds >= least));
    return `${(seconds * 1000 ** power).toFixed(power < 3 ? 2 : 0)} ${["s", "ms", "us", "ns"][power]}`;
  }

  /** @param {number} cycles @param {number} digits */
  moment(cycles, digits = 6) {
    return this.clock ? `${(cycles / this.clock).toFixed(digits)} s` : `${Math.round(cycles)}`;
  }

  /** @param {number} from @param {number} length */
  show(from, length) {
    const { whole } = this.data;
    const fitting = Math.min(Math.max(length, SHORTEST_VIEW), whole.to - whole.from);
    const start = Math.min(Math.max(from, whole.from), whole.to - fitting);
    this.shown = { from: start, to: start + fitting };
    this.draw();
  }

  /** @param {number} factor @param {number} centre */
  zoom(factor, centre = this.shown.from + this.length / 2) {
    const allowed = Math.max(factor, SHORTEST_VIEW / this.length);
    this.show(centre - (centre - this.shown.from) * allowed, this.length * allowed);
  }

  /** Returns whether the key means anything. @param {string} key */
  press(key) {
    if (key === "+" || key === "=") this.zoom(1 / ZOOM_STEP);
    else if (key === "-") this.zoom(ZOOM_STEP);
    else if (key === "ArrowLeft") this.show(this.shown.from - PAN_STEP * this.length, this.length);
    else if (key === "ArrowRight") this.show(this.shown.from + PAN_STEP * this.length, this.length);
    else if (key === "0" || key === "Home") this.show(0, Infinity);
    else return false;
    return true;
  }

  /** @param {Stretch} moment */
  visit(moment) {
    const margin = Math.max(1.5 * (moment.to - moment.from), SURROUNDINGS / 2);
    this.marked = moment;
    this.show(moment.from - margin, moment.to - moment.from + 2 * margin);
  }

  /** @param {string} name */
  use(name) {
    this.pen.fillStyle = getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
  }

  /** Writes as much of the text as fits. @param {string} text @param {number} left @param {number} right @param {number} y */
  label(text, left, right, y) {
    const room = Math.floor((Math.min(right, this.width) - left - 6) / 7.3);
    if (room >= Math.min(text.length, 4)) {
      this.pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, left + 4, y);
    }
  }

  draw() {
    const { canvas, pen } = this;
    this.width = canvas.clientWidth;
    this.gutter = Math.min(210, Math.round(this.width * 0.3));
    canvas.style.height = `${this.height + 2}px`;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.font = "12px ui-monospace, monospace";
    pen.textBaseline = "middle";
    this.buckets = this.findBuckets();
    this.drawAxis();
    // Many rows take too long to draw, so only those near the window are.
    const offset = canvas.getBoundingClientRect().top;
    const isNear = (/** @type {Row} */ { top }) => offset + top > -200 && offset + top < innerHeight + 200;
    for (const row of this.rows.filter((row) => !this.isTall || this.isPrinted || isNear(row))) {
      if (row.track.group === "value") this.drawValues(row);
      else this.drawMarks(row);
    }
    this.veilCoarseParts();
    this.use("panel");
    pen.fillRect(0, 0, this.gutter, this.height);
    for (const { track, top, height } of this.rows) {
      this.use(track.group);
      pen.fillRect(0, top + 3, 3, height - 5);
      this.use("ink");
      this.label(track.name, 3, this.gutter, top + height / 2);
      this.use("line");
      pen.fillRect(0, top, this.width, 1);
    }
    const status = this.section.querySelector("output");
    if (status) status.value = `${this.duration(this.length)} from ${this.moment(this.shown.from)}`;
  }

  /** Seen from close by, the overview would pass for long runs. */
  veilCoarseParts() {
    if (this.x(this.data.bucket) - this.x(0) < WIDEST_BUCKET) return;
    const { detail, whole } = this.data;
    const starts = [whole.from, ...detail.map((stretch) => stretch.to)];
    starts.forEach((from, place) => {
      const left = Math.max(this.gutter, this.x(from));
      const right = Math.min(this.width, this.x(detail[place]?.from ?? whole.to));
      if (left >= right) return;
      this.use("panel");
      this.pen.fillRect(left, AXIS_HEIGHT, right - left, this.height);
      this.use("quiet");
      this.label("No detail is kept here. Zoom out for the overview.", left, right, AXIS_HEIGHT + ROW_HEIGHT / 2);
    });
  }

  drawAxis() {
    const { pen, data } = this;
    const unit = this.clock || 1;
    const roughStep = ((this.length / unit) * 120) / Math.max(1, this.width - this.gutter);
    const power = 10 ** Math.floor(Math.log10(roughStep));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= roughStep) ?? 10);
    const digits = Math.min(12, Math.max(0, -Math.floor(Math.log10(step))));
    for (let tick = Math.ceil(this.shown.from / unit / step); tick * step * unit <= this.shown.to; tick++) {
      const x = Math.round(this.x(tick * step * unit));
      this.use("line");
      pen.fillRect(x, 6, 1, this.height);
      this.use("quiet");
      pen.fillText(this.moment(tick * step * unit, digits), x + 4, 12);
    }
    if (data.tracks[0].outline.length > 0) {
      this.use("link");
      for (const stretch of data.detail) this.fillStretch(stretch, AXIS_HEIGHT - 5, 4);
    }
    this.use("mark");
    if (this.marked) this.fillStretch(this.marked, 0, this.height);
  }

  /** @param {Stretch} stretch @param {number} top @param {number} height */
  fillStretch({ from, to }, top, height) {
    const left = Math.max(-10, this.x(from) - 2);
    this.pen.fillRect(left, top, Math.max(0, Math.min(this.width, this.x(to) + 2) - left), height);
  }

  /** For each column of pixels, the first and the last bucket of the overview, unless the detail has it. */
  findBuckets() {
    const { detail, whole, bucket } = this.data;
    return Array.from({ length: this.width }, (_, x) => {
      const [from, to] = [this.timeAt(x), this.timeAt(x + 1)];
      const hasDetail = detail.some((stretch) => stretch.from <= from && to <= stretch.to);
      return hasDetail ? [0, -1] : [from, to].map((time) => Math.floor((time - whole.from) / bucket));
    });
  }

  /** What the overview has at a column of pixels. @param {Track} track @param {number} x */
  outlineAt(track, x) {
    const [first, last] = this.buckets[Math.floor(x)] ?? [0, -1];
    return track.outline.slice(first, last + 1).filter((bucket) => bucket !== null);
  }

  /** Fills a row's pixels, each as strongly as its level says. @param {Row} row @param {Float32Array} levels */
  shade({ track, top, height }, levels) {
    const isTicks = track.group === "samples";
    const faintest = isTicks || track.group === "gaps" ? 1 : 0.35;
    const strength = (/** @type {number} */ x) => levels[x] > 0 ? faintest + ((1 - faintest) * Math.round(4 * Math.min(1, levels[x]))) / 4 : 0;
    this.use(track.group);
    // Pixels of one strength in a row are filled at once.
    for (let left = this.gutter, x = left + 1; x <= this.width; x++) {
      if (x < this.width && strength(x) === strength(left)) continue;
      if (levels[left] > 0) {
        this.pen.globalAlpha = strength(left);
        this.pen.fillRect(left, top + (isTicks ? height - 5 : 3), x - left, isTicks ? 5 : height - 5);
      }
      left = x;
    }
    this.pen.globalAlpha = 1;
  }

  /** @param {Track} track */
  visible({ times, sizes, group }) {
    const { from, to } = this.shown;
    const hasRuns = RUNS.includes(group);
    const places = [];
    for (let place = 0; place < times.length; place++) {
      const end = hasRuns ? times[place] + (sizes[place] ?? 0) : times[place];
      if (times[place] <= to && end >= from) places.push(place);
    }
    return places;
  }

  /** Runs and points. Where many share a pixel, its strength is how full it is. @param {Row} row */
  drawMarks(row) {
    const { track, top, height } = row;
    const hasRuns = RUNS.includes(track.group);
    const isTicks = track.group === "samples";
    const fullness = new Float32Array(this.width + 1);
    /** @type {[string, number, number][]} */
    const labels = [];
    const places = this.visible(track);
    let labelled = 0;
    places.forEach((place, index) => {
      const size = hasRuns ? (track.sizes[place] ?? 0) : 0;
      const left = Math.max(this.gutter, this.x(track.times[place]));
      const right = Math.min(this.width, this.x(track.times[place] + size));
      for (let x = Math.floor(left); x <= right; x++) {
        fullness[x] += hasRuns ? Math.max(1e-6, Math.min(right, x + 1) - Math.max(left, x)) : 0.25;
      }
      const next = places[index + 1];
      if (hasRuns && right - left > 50) {
        labels.push([(track.notes[place] ? "≥" : "") + this.duration(size), left, right]);
      } else if (!hasRuns && (!isTicks || track.notes[next] !== track.notes[place])) {
        // Samples of one function in a row share a label.
        const start = this.x(track.times[places[labelled]]);
        const end = next === undefined ? this.width : this.x(track.times[next]);
        if (end - start > 34) labels.push([this.data.notes[track.notes[place]], start, end]);
        labelled = index + 1;
      }
    });
    for (let x = this.gutter; x < this.width; x++) {
      for (let bucket = this.buckets[x][0]; bucket <= this.buckets[x][1]; bucket++) {
        fullness[x] = Math.max(fullness[x], track.outline[bucket]?.[0] ?? 0);
      }
    }
    this.shade(row, fullness);
    this.use(hasRuns ? "page" : "ink");
    for (const [text, left, right] of labels) this.label(text, left, right, top + height / 2 - (isTicks ? 1 : -1));
  }

  /** A line of steps. A write that leaves the value unknown is a red bar. @param {Row} row */
  drawValues({ track, top, height }) {
    const { pen } = this;
    const columns = Array.from({ length: this.width + 1 }, () => ({ low: Infinity, high: -Infinity, last: -1, isUnknown: false }));
    const places = this.visible(track);
    for (const place of places) {
      const column = columns[Math.min(this.width, Math.floor(this.x(track.times[place])))];
      const value = track.sizes[place];
      column.last = place;
      column.isUnknown ||= value === null;
      column.low = Math.min(column.low, value ?? Infinity);
      column.high = Math.max(column.high, value ?? -Infinity);
    }
    // A value holds until the next write, but not into a stretch that has no detail.
    const stretch = this.data.detail.find(({ from, to }) => from <= this.shown.from && this.shown.from <= to);
    let held = track.sizes[track.times.findLastIndex((time) => time < this.shown.from && time >= (stretch?.from ?? Infinity))];
    const gaps = this.data.tracks[0].group === "gaps" ? this.data.tracks[0].times : [];
    const gapColumns = new Set(gaps.map((time) => Math.floor(this.x(time))));
    for (let x = this.gutter; x < this.width; x++) {
      const column = columns[x];
      const time = this.timeAt(x);
      if (gapColumns.has(x) || !this.data.detail.some(({ from, to }) => from <= time && time <= to)) held = null;
      const values = [...this.outlineAt(track, x).flat(), held].filter((value) => typeof value === "number");
      column.low = Math.min(column.low, ...values);
      column.high = Math.max(column.high, ...values);
      if (column.last >= 0) held = track.sizes[column.last];
    }
    const low = Math.min(...columns.map((column) => column.low));
    const range = Math.max(...columns.map((column) => column.high)) - low || 1;
    const y = (/** @type {number} */ value) => top + height - 6 - ((value - low) / range) * (height - 26);
    this.use("value");
    columns.forEach((it, x) => it.low <= it.high && pen.fillRect(x, y(it.high), 1, y(it.low) - y(it.high) + 1.5));
    this.use("failure");
    columns.forEach((it, x) => it.isUnknown && pen.fillRect(x - 1, top + 3, 3, height - 5));
    this.use("ink");
    places.forEach((place, index) => {
      const left = this.x(track.times[place]);
      const right = index + 1 < places.length ? this.x(track.times[places[index + 1]]) : this.width;
      if (right - left > 34) this.label(this.describe(track, place), left, right, top + 11);
    });
  }

  /** @param {Track} track @param {number} place */
  describe(track, place) {
    const [size, note] = [track.sizes[place], this.data.notes[track.notes[place]]];
    if (track.group === "value") {
      const value = size === null ? "unknown" : Number.isInteger(size) ? size : Number(size.toPrecision(7));
      return `${value}${note && ` by ${note}`}`;
    }
    return size === null ? note : `${this.duration(size)}${note && `; ${note}`}`;
  }

  /** The mark under the pointer, in words. @param {number} x @param {number} y */
  tell(x, y) {
    const track = this.rows.find(({ top, height }) => top <= y && y < top + height)?.track;
    if (!track || x < this.gutter) return track?.name;
    const distance = (/** @type {number} */ place) => {
      const size = RUNS.includes(track.group) ? (track.sizes[place] ?? 0) : 0;
      return Math.max(this.x(track.times[place]) - x, x - this.x(track.times[place] + size), 0);
    };
    const near = this.visible(track).filter((place) => distance(place) < 6);
    const nearest = near.sort((a, b) => distance(a) - distance(b))[0];
    if (nearest === undefined) return this.outlineAt(track, x).length > 0 ? "Only the overview is kept here." : undefined;
    return `${track.name} at ${this.moment(track.times[nearest])}: ${this.describe(track, nearest)}`;
  }
}

/** @param {View} view @param {HTMLElement} tip */
function followPointer(view, tip) {
  const { canvas } = view;
  /** @type {number|undefined} */
  let grabbed;
  canvas.addEventListener("pointerdown", (event) => {
    grabbed = view.timeAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => (grabbed = undefined));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    if (grabbed !== undefined) view.show(view.shown.from + grabbed - view.timeAt(offsetX), view.length);
    tip.textContent = (grabbed === undefined && view.tell(offsetX, offsetY)) || "";
    tip.hidden = !tip.textContent;
    const isOnLeft = offsetX < view.width / 2;
    tip.style.inset = `${offsetY + 16}px ${isOnLeft ? "auto" : `${view.width - offsetX}px`} auto ${isOnLeft ? `${offsetX}px` : "auto"}`;
  });
  canvas.addEventListener("wheel", (event) => {
    const { from, to } = view.shown;
    if (event.offsetX < view.gutter) return;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.show(view.timeAt(view.gutter + event.deltaX), view.length);
    else view.zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, event.deltaY / 100)), view.timeAt(event.offsetX));
    // Once all is shown, the wheel scrolls the page again.
    if (view.shown.from !== from || view.shown.to !== to || event.deltaY < 0) event.preventDefault();
  });
}

/** @param {View} view */
function start(view) {
  const { section, canvas } = view;
  const tip = /** @type {HTMLElement} */ (section.querySelector(".tip"));
  for (const part of section.querySelectorAll(".controls, .drawing, .hint")) part.removeAttribute("hidden");
  followPointer(view, tip);
  canvas.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && view.press(event.key)) event.preventDefault();
  });
  for (const button of section.querySelectorAll("button")) {
    button.addEventListener("click", () => view.press(button.dataset.key ?? ""));
  }
  document.addEventListener("click", (event) => {
    if (event.target instanceof HTMLAnchorElement && event.target.dataset.from) {
      const { from, to } = event.target.dataset;
      event.preventDefault();
      view.visit({ from: Number(from), to: Number(to ?? from) });
      location.hash = "timeline";
      section.scrollIntoView();
      canvas.focus({ preventScroll: true });
    }
  });
  addEventListener("resize", () => view.draw());
  addEventListener("scroll", () => view.isTall && view.draw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw());
  matchMedia("print").addEventListener("change", ({ matches }) => {
    view.isPrinted = matches;
    view.draw();
  });
  view.draw();
}

const canvas = document.querySelector("canvas");
const section = canvas?.closest("section");
const pen = canvas?.getContext("2d");
if (canvas && section && pen) start(new View(section, canvas, pen));
