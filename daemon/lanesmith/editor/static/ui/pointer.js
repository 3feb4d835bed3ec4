// What clicks must not do, on any control.

const FOCUS_TAKERS = {
  click: ".editor :is(button, summary)",
  change: ".editor :is(select, [type=range], [type=checkbox])",
};

/**
 * @param {Event} event
 * @param {string} selector
 */
const controlOf = ({ target }, selector) =>
  target instanceof Element ? target.closest(selector) : null;

export function tameClicks() {
  // A control that kept the focus after a click would take keys from the shortcuts.
  let byPointer = false;
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(
      type,
      () => {
        byPointer = type === "pointerdown";
      },
      true,
    );
  }
  for (const [type, selector] of Object.entries(FOCUS_TAKERS)) {
    addEventListener(type, (event) => {
      const control = controlOf(event, selector);
      if (byPointer && control instanceof HTMLElement) control.blur();
    });
  }

  // The first half of a double click can move another control under the pointer.
  /** @type {Element | null} */
  let first = null;
  const ignoreStray = (/** @type {MouseEvent} */ event) => {
    const control = controlOf(event, "button, a, summary, select, input");
    if (event.detail === 1) first = control;
    if (event.detail < 2 || control === first) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("mousedown", ignoreStray, true);
  addEventListener("click", ignoreStray, true);
}
