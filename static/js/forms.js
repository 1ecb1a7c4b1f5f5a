// A form's fields as the JSON that the API takes. `data-as` names a field's type, and dots nest.

/** Names with commas between them; one that holds a comma goes in double quotes. */
export function splitNames(typed) {
  const names = [...typed.matchAll(/\s*(?:"((?:[^"]|"")*)"\s*(?=[,，]|$)|([^,，]+))/g)];
  return names.map(([, quoted, bare]) => (bare ?? quoted.replaceAll('""', '"')).trim()).filter(Boolean);
}

function valueOf(field, earlier) {
  switch (field.dataset.as ?? field.type) {
    case "many":
      return [...(earlier ?? []), ...(field.value && (field.checked ?? true) ? [field.value] : [])];
    case "list":
      return splitNames(field.value);
    case "percent":
      return Number((field.value / 100).toPrecision(10));
    case "number":
      return Number(field.value);
    case "checkbox":
      return field.checked;
    default:
      return field.value;
  }
}

/** Whether the field differs from what the server sent. */
export function isChanged(field) {
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return field.matches("[type=checkbox], [type=radio]") ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

export function valuesOf(form, { onlyChanged = false } = {}) {
  const values = {};
  const fields = [...form.elements].filter((field) => field.name && field.dataset.as !== "ignored");
  const wanted = new Set(fields.filter((field) => !onlyChanged || isChanged(field)).map((field) => field.name));
  for (const field of fields.filter(({ name }) => wanted.has(name))) {
    const path = field.name.split(".");
    const key = path.pop();
    const owner = path.reduce((parent, name) => (parent[name] ??= {}), values);
    owner[key] = valueOf(field, owner[key]);
  }
  return values;
}
