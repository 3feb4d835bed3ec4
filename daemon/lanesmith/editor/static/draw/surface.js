// A canvas that follows its element's size, and paints at most once a frame.

/** @typedef {{x: number, y: number}} Point */

export class Surface {
  width = 0;
  height = 0;
  #paint;
  #frame = 0;
  #observer;

  /**
   * `paint` works in CSS pixels, and returns true to get another frame.
   * @param {HTMLCanvasElement} canvas
   * @param {(context: CanvasRenderingContext2D, width: number, height: number) => unknown} paint
   */
  constructor(canvas, paint) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { alpha: false })
    );
    this.#paint = paint;
    this.#observer = new ResizeObserver(([{ contentRect }]) => {
      this.width = contentRect.width;
      this.height = contentRect.height;
      this.#draw();
    });
    this.#observer.observe(canvas);
  }

  invalidate() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  /**
   * An event's position on the canvas.
   * @param {MouseEvent} event
   */
  point(event) {
    const box = this.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  close() {
    this.#observer.disconnect();
    cancelAnimationFrame(this.#frame);
    this.width = 0;
  }

  #draw() {
    if (!this.width || !this.height) return;
    const [width, height] = [this.width, this.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (this.canvas.width !== width || this.canvas.height !== height) {
      Object.assign(this.canvas, { width, height });
    }
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    if (this.#paint(this.context, this.width, this.height)) this.invalidate();
  }
}

/**
 * Fills a rectangle.
 * @param {CanvasRenderingContext2D} context
 * @param {string | CanvasGradient} colour
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 */
export function box(context, colour, x, y, width, height, alpha = 1) {
  context.globalAlpha = alpha;
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 * @param {string} font
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
export function label(context, colour, font, text, x, y, align = "left") {
  Object.assign(context, { fillStyle: colour, font, textAlign: align, textBaseline: "middle" });
  context.fillText(text, x, y);
}
