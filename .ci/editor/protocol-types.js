// Reads the protocol's JSON Schema, and prints its TypeScript types.

import { readFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

// The library knows tuples only in the older spelling.
const schema = JSON.parse(readFileSync(0, "utf8"), (_, value) => {
  if (!value?.prefixItems) return value;
  const { prefixItems, ...rest } = value;
  return { ...rest, items: prefixItems };
});

for (const model of Object.values(schema.$defs)) {
  const fields = model.properties ?? {};
  // The daemon sends every field of a result. Only params, which refuse unknown ones, may omit some.
  if (model.additionalProperties !== false) model.required = Object.keys(fields);
  for (const field of Object.values(fields)) {
    delete field.title; // or each would become a type of its own
    for (const list of [field, ...(field.anyOf ?? [])]) {
      if (!Array.isArray(list.items)) delete list.minItems;
    }
  }
}

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const methods = Object.entries(schema.methods).map(([name, { params, result }]) => [
  name,
  object({ params, result }),
]);
const root = object({
  methods: { title: "Methods", ...object(Object.fromEntries(methods)) },
  notifications: { title: "Notifications", ...object(schema.notifications) },
});
const options = { additionalProperties: false, maxItems: 4, format: false, unknownAny: false };
console.log(await compile({ ...root, $defs: schema.$defs }, "Protocol", options));
