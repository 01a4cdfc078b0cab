// Sends a form by one of its buttons, or by Enter in a field. If the browser would refuse, it returns the reason.
(element, hasReacted) => {
  const { form } = element;
  const isButton = ["submit", "image"].includes(element.type);
  if (form) {
    const fields = [...Reflect.get(HTMLFormElement.prototype, "elements", form)];
    const invalid = fields.find((field) => field.willValidate && !field.validity.valid);
    if (invalid && !form.noValidate && !element.formNoValidate) return `${invalid.name}: ${invalid.validationMessage}`;
    Element.prototype.setAttribute.call(form, "target", "_self");
    element.removeAttribute("formtarget");
  }
  const enter = { key: "Enter", code: "Enter", keyCode: 13, which: 13, bubbles: true, cancelable: true, composed: true };
  // After this call has returned, as sending may replace the document.
  setTimeout(() => {
    if (isButton) return element.click();
    const heeded = ["keydown", "keypress", "keyup"].map((type) => element.dispatchEvent(new KeyboardEvent(type, enter)));
    if (!(form && heeded[0] && heeded[1])) return;
    // A filter that has done its work and leads nowhere would only load its page anew, and lose the result.
    if (hasReacted && !form.getAttribute("action")) {
      form.dispatchEvent(new SubmitEvent("submit", { bubbles: true, cancelable: true }));
    } else HTMLFormElement.prototype.requestSubmit.call(form);
  });
  return "";
};
