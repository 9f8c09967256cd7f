// Reads the API's OpenAPI 2 document, and writes calls from it.
import { withQuery } from '../../api.js'
import { shellText } from '../../format.js'

const words = (name) => name.replace(/\d+$/, '').replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4').replace(/ [A-Z][a-z]/g, (start) => start.toLowerCase())

// groupsOf gives each service with its operations, by name.
export function groupsOf(spec) {
  const operations = Object.entries(spec.paths).flatMap(([route, methods]) => Object.entries(methods).map(([method, operation]) => {
    const parameters = operation.parameters ?? []
    return {
      id: operation.operationId, title: words(operation.operationId.split('_')[1]), service: operation.tags[0], method: method.toUpperCase(), route,
      summary: [operation.summary, operation.description].filter(Boolean).join('\n'), reply: operation.responses[200].schema,
      parameters: parameters.filter((each) => each.in !== 'body'), body: parameters.find((each) => each.in === 'body'),
    }
  }))
  return spec.tags
    .map(({ name, description }) => ({ name: words(name.replace(/Service$/, '')), description, operations: operations.filter(({ service }) => service === name) }))
    .sort((a, b) => a.name.localeCompare(b.name))
}

export function search(groups, text) {
  const terms = text.toLowerCase().split(/\s+/)
  const fits = (group, { method, route, title, summary }) => terms.every((term) => `${group.name} ${method} ${route} ${title} ${summary}`.toLowerCase().includes(term))
  return groups.map((group) => ({ ...group, operations: group.operations.filter((each) => fits(group, each)) })).filter(({ operations }) => operations.length > 0)
}

// resolve follows a reference. What is said at the place of use wins over what the definition says.
export function resolve(spec, { $ref, ...own }) {
  return $ref ? { ...spec.definitions[$ref.split('/').at(-1)], ...own, $ref } : own
}

export const choicesOf = (schema) => schema.enum?.filter((value) => !value.endsWith('UNSPECIFIED'))

export function typeOf(spec, given) {
  const schema = resolve(spec, given)
  if (schema.type === 'array') return `${typeOf(spec, schema.items)}[]`
  if (schema.enum) return 'enum'
  return [schema.type ?? 'any', schema.format].filter(Boolean).join(' · ').replace('boolean · boolean', 'boolean')
}

// exampleOf has every field that a request may set, at its empty value. within stops a schema that holds itself.
function exampleOf(spec, given, within = []) {
  const schema = resolve(spec, given)
  if (schema.enum) return choicesOf(schema)[0]
  if (schema.format === 'date-time' || schema.format === 'duration') return null
  if (schema.type === 'array') {
    const item = resolve(spec, schema.items)
    return item.properties && !within.includes(item.$ref) ? [exampleOf(spec, item, within)] : []
  }
  if (schema.type !== 'object') return schema.format === 'int64' ? '0' : { string: '', integer: 0, number: 0, boolean: false }[schema.type] ?? null
  if (schema.$ref && within.includes(schema.$ref)) return null
  const settable = Object.entries(schema.properties ?? {}).filter(([, field]) => !field.readOnly && !field.description?.startsWith('Output only'))
  return Object.fromEntries(settable.map(([name, field]) => [name, exampleOf(spec, field, [...within, schema.$ref])]))
}

// Intake's body, or a file, is bytes to the document, and may be a list of records over HTTP.
export const exampleBody = (spec, { schema }) => JSON.stringify(['byte', 'binary'].includes(schema.format) ? [{}] : exampleOf(spec, schema), null, 2)

// urlOf leaves the name of a missing part of the path in capitals.
export function urlOf({ route, parameters }, values) {
  const filled = route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name] || name.toUpperCase()))
  return withQuery(filled, Object.fromEntries(parameters.filter((each) => each.in === 'query').map(({ name }) => [name, values[name]])))
}

// curlOf is for a POSIX shell. It names the key's variable, and never holds a key.
export const curlOf = ({ method, url, tenant, body }) => [
  `curl ${method === 'GET' ? '' : `-X ${method} `}${shellText(url)}`,
  '-H "Authorization: Bearer $ECLUSA_API_KEY"',
  `-H ${shellText(`X-Eclusa-Tenant: ${tenant}`)}`,
  ...(body === undefined ? [] : ["-H 'Content-Type: application/json'", `--data-raw ${shellText(body)}`]),
].join(' \\\n  ')
