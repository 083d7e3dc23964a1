// Pans and zooms the drawn graph. The page itself scrolls.

const ZOOM_RANGE = { least: 0.01, most: 2 };
/** Below this, an instruction is hard to read. */
const READABLE_ZOOM = 0.8;
const MARGIN = 16;

export class Viewport {
  private zoom = 1;
  private size = { width: 1, height: 1 };

  /** The canvas's parent takes its zoomed size. `toolbar` covers the top of the page. */
  constructor(
    private readonly canvas: HTMLElement,
    private readonly toolbar: HTMLElement,
  ) {
    // A pinch on a touchpad comes as a wheel with Control held too.
    const zoomAtPointer = (wheel: WheelEvent) => {
      if (wheel.ctrlKey || wheel.metaKey) {
        wheel.preventDefault();
        this.zoomBy(Math.exp(-Math.max(Math.min(wheel.deltaY, 50), -50) / 200), wheel.clientX, wheel.clientY);
      }
    };
    window.addEventListener("wheel", zoomAtPointer, { passive: false });
    window.addEventListener("pointermove", ({ buttons, movementX, movementY, target }) => {
      if (buttons === 1 && target instanceof Element && target.closest("section")) {
        window.scrollBy(-movementX, -movementY);
      }
    });
  }

  /** The part of the screen that shows the graph. */
  private screen(): DOMRect {
    const [top, { clientWidth, clientHeight }] = [this.toolbar.offsetHeight, document.documentElement];
    return new DOMRect(0, top, clientWidth, clientHeight - top);
  }

  resize(width: number, height: number): void {
    this.size = { width, height };
    this.setZoom(this.zoom);
  }

  private setZoom(zoom: number): void {
    this.zoom = zoom;
    const { width, height } = this.size;
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px`, transform: `scale(${zoom})` });
    this.canvas.parentElement?.style.setProperty("width", `${width * zoom}px`);
    this.canvas.parentElement?.style.setProperty("height", `${height * zoom}px`);
  }

  /** What lies at the point stays there. */
  zoomBy(factor: number, x = middleOf(this.screen()).x, y = middleOf(this.screen()).y): void {
    const [before, zoom] = [this.canvas.getBoundingClientRect(), this.zoom];
    this.setZoom(Math.min(Math.max(zoom * factor, Math.min(ZOOM_RANGE.least, zoom)), ZOOM_RANGE.most));
    const [after, growth] = [this.canvas.getBoundingClientRect(), this.zoom / zoom];
    window.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
  }

  fit(): void {
    const { width, height } = this.screen();
    this.setZoom(Math.min(width / this.size.width, height / this.size.height, 1));
    this.centre(this.canvas);
  }

  /** Shows the whole graph if it can be read so, and else this block. */
  openAt(box?: HTMLElement): void {
    this.fit();
    if (box && this.zoom < READABLE_ZOOM) {
      this.setZoom(Math.max(Math.min((this.screen().width - 2 * MARGIN) / box.offsetWidth, 1), READABLE_ZOOM));
      this.centre(box);
    }
  }

  /** What is larger than the screen shows its start. */
  private centre(element: HTMLElement): void {
    const [own, screen] = [element.getBoundingClientRect(), this.screen()];
    const left = screen.left + Math.max(screen.width - own.width, 0) / 2;
    window.scrollBy(own.left - left, own.top - screen.top - Math.max(screen.height - own.height, 0) / 2);
  }

  nearestToMiddle<Key>(boxes: Map<Key, HTMLElement>): Key | undefined {
    const middle = middleOf(this.screen());
    const distance = (box: HTMLElement) => {
      const { x, y } = middleOf(box.getBoundingClientRect());
      return Math.hypot(x - middle.x, y - middle.y);
    };
    const distances = [...boxes].map(([key, box]) => ({ key, distance: distance(box) }));
    return distances.sort((first, second) => first.distance - second.distance)[0]?.key;
  }
}

function middleOf({ x, y, width, height }: DOMRect): { x: number; y: number } {
  return { x: x + width / 2, y: y + height / 2 };
}
