// Gives a field its value, with the events that a person's hand would cause. False if the field does not take it.
(element, wanted) => {
  const tell = (type, Kind = Event, more = {}) =>
    element.dispatchEvent(new Kind(type, { bubbles: true, composed: true, ...more }));
  if (["password", "file"].includes(element.type)) return false;
  if (element.form) Element.prototype.setAttribute.call(element.form, "target", "_self"); // there is only this tab

  if (typeof wanted === "boolean") {
    if (element.checked !== wanted) element.click();
    return true;
  }
  element.focus();
  if (Array.isArray(wanted)) {
    for (const option of element.options) option.selected = wanted.includes(option.value);
    tell("input");
    tell("change");
    return true;
  }
  const key = { key: wanted.at(-1) ?? "Backspace" };
  tell("keydown", KeyboardEvent, key);
  // React watches the element's own `value`, and would take a change through that for its own.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, wanted);
  if (wanted && !element.value) return false;
  tell("input", InputEvent, { inputType: "insertText", data: wanted });
  tell("keyup", KeyboardEvent, key);
  tell("change");
  return true;
};
