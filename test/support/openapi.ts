import { readFileSync } from 'node:fs';

export const readDocument = (path = 'docs/openapi.json') =>
  JSON.parse(readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8'));

export function routesOf(document) {
  return Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
}

/** A schema with its reference followed. `allOf` of one is how OpenAPI 3.0 annotates a reference. */
function resolve(document, schema) {
  const { $ref, allOf, ...own } = schema;
  if ($ref) return { ...resolve(document, document.components.schemas[$ref.split('/').at(-1)]), ...own };
  return allOf?.length === 1 ? { ...resolve(document, allOf[0]), ...own } : schema;
}

/** What would break a client that was written against `released`. Additions break nothing, unless they are required. */
export function breakingChanges(released, current) {
  const found: string[] = [];

  function compare(place, direction, releasedSchema, currentSchema) {
    if (!releasedSchema) return;
    const [was, is] = [resolve(released, releasedSchema), resolve(current, currentSchema ?? {})];
    const sent = direction === 'request';
    const fault = (text) => found.push(`${place}: ${text}`);
    if (was.type !== is.type && (sent ? is.type : was.type)) return fault(`was ${was.type}, is ${is.type}`);
    if (was.format !== is.format && (sent ? is.format : was.format)) fault('has another format');
    if (sent ? was.nullable && !is.nullable : is.nullable && !was.nullable) fault('differs in allowing null');
    for (const value of was.enum ?? []) if (is.enum && !is.enum.includes(value)) fault(`lost the value ${value}`);
    if (sent) {
      if (is.enum && !was.enum) fault('allows fewer values');
      if (is.pattern && is.pattern !== was.pattern) fault('has another pattern');
      if (was.default !== undefined && JSON.stringify(was.default) !== JSON.stringify(is.default))
        fault('has another default');
      for (const key of ['maximum', 'maxLength', 'maxItems'])
        if (is[key] < (was[key] ?? Infinity)) fault(`has a lower ${key}`);
      for (const key of ['minimum', 'minLength', 'minItems'])
        if (is[key] > (was[key] ?? -Infinity)) fault(`has a higher ${key}`);
    }
    const [promised, kept] = sent ? [is.required, was.required] : [was.required, is.required];
    for (const name of promised ?? []) {
      if (!kept?.includes(name) && is.properties?.[name]) fault(`${name} is ${sent ? 'now' : 'no longer'} required`);
    }
    for (const [name, property] of Object.entries(was.properties ?? {})) {
      if (is.properties?.[name]) compare(`${place}.${name}`, direction, property, is.properties[name]);
      else fault(`${name} is gone`);
    }
    compare(`${place}[]`, direction, was.items, is.items);
    if (was.additionalProperties !== true)
      compare(`${place}.*`, direction, was.additionalProperties, is.additionalProperties);
    for (const key of ['oneOf', 'anyOf']) {
      was[key]?.forEach((variant, index) => compare(`${place}|${index}`, direction, variant, is[key]?.[index]));
    }
  }

  function compareContent(place, direction, was, is) {
    for (const [type, { schema }] of Object.entries(was?.content ?? {})) {
      if (is?.content?.[type]) compare(place, direction, schema, is.content[type].schema);
      else found.push(`${place}: ${type} is gone`);
    }
  }

  const parametersOf = ({ parameters = [] }) => ({
    type: 'object',
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });

  for (const was of routesOf(released)) {
    const place = `${was.method} ${was.path}`;
    const is = current.paths[was.path]?.[was.method.toLowerCase()];
    if (!is) {
      found.push(`${place} is gone`);
      continue;
    }
    for (const key of ['operationId', 'x-role']) if (was[key] !== is[key]) found.push(`${place}: has another ${key}`);
    if (is.requestBody?.required && !was.requestBody?.required) found.push(`${place}: a body is now required`);
    compare(`${place} parameters`, 'request', parametersOf(was), parametersOf(is));
    compareContent(`${place} body`, 'request', was.requestBody, is.requestBody);
    for (const [status, response] of Object.entries(was.responses)) {
      if (is.responses[status]) compareContent(`${place} ${status}`, 'response', response, is.responses[status]);
      else found.push(`${place}: ${status} is gone`);
    }
  }
  for (const name of Object.keys(released.components.schemas)) {
    if (!current.components.schemas[name]) found.push(`the schema ${name} is gone`);
  }
  return found;
}
