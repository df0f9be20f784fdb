// Taps and drags on the music. A finger that moves up or down scrolls; one that moves far sideways drags.
const SLOP_PX = 10;
const FINGER_DRAG_PX = 32; // a resting finger wanders less
const TAP_MS = 600;

/** @param {HTMLElement} element @param {(x: number, y: number) => Hit | null} locate @param {Gestures} gestures */
export function listenForGestures(element, locate, gestures) {
  /** @type {{event: PointerEvent, from: Hit, to: Hit, grabbed: boolean, sideways?: boolean, dragging: boolean} | null} */
  let press = null;

  element.addEventListener("pointerdown", (event) => {
    const from = event.isPrimary && event.button === 0 ? locate(event.clientX, event.clientY) : null;
    press = from && { event, from, to: from, grabbed: gestures.grabs?.(from) ?? false, dragging: false };
  });

  element.addEventListener("pointermove", (event) => {
    if (!press || !event.isPrimary) return;
    const [dx, dy] = [Math.abs(event.clientX - press.event.clientX), Math.abs(event.clientY - press.event.clientY)];
    if (!press.dragging) {
      if (Math.hypot(dx, dy) < (press.grabbed ? SLOP_PX / 3 : SLOP_PX)) return;
      const isFinger = event.pointerType === "touch" && !press.grabbed;
      if (isFinger && (element.offsetWidth > innerWidth || dy > dx)) press = null;
      if (!press) return;
      press.sideways = true;
      if (isFinger && dx < FINGER_DRAG_PX) return;
      press.dragging = true;
      element.setPointerCapture(event.pointerId);
    }
    const hit = locate(event.clientX, event.clientY);
    if (hit && (hit.bar || press.grabbed)) press.to = hit;
    gestures.drag(press.from, press.to, false);
  });

  for (const ending of ["pointerup", "pointercancel"]) {
    element.addEventListener(ending, (/** @type {Event} */ event) => {
      const hasRested = press?.event.pointerType === "touch" && event.timeStamp - press.event.timeStamp > TAP_MS;
      if (press?.dragging) gestures.drag(press.from, press.to, true);
      else if (press && ending === "pointerup" && !hasRested) gestures.tap(press.from);
      press = null;
    });
  }

  const keepFromScrolling = (/** @type {TouchEvent} */ event) => {
    if (press?.sideways || press?.grabbed) event.preventDefault();
  };
  element.addEventListener("touchmove", keepFromScrolling, { passive: false });
  element.addEventListener("contextmenu", (event) => press && event.preventDefault());
}

/** Two fingers, or Ctrl and the wheel. @param {HTMLElement} element @param {(factor: number, x: number, y: number) => void} zoom */
export function listenForPinch(element, zoom) {
  let spread = 0;
  /** @param {TouchEvent} event */
  function pinch(event) {
    const [a, b] = event.touches;
    const now = b ? Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) : 0;
    if (now && event.cancelable) event.preventDefault();
    if (now && spread) zoom(now / spread, (a.clientX + b.clientX) / 2, (a.clientY + b.clientY) / 2);
    spread = now;
  }
  /** @param {WheelEvent} event */
  function wheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(
      Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 100, 0.15)),
      event.clientX,
      event.clientY,
    );
  }
  element.addEventListener("touchstart", pinch, { passive: false });
  element.addEventListener("touchmove", pinch, { passive: false });
  element.addEventListener("wheel", wheel, { passive: false });
}
