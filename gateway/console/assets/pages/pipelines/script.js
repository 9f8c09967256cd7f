import { sqlWord } from '../../format.js'
import { columnName } from '../data/tables.js'

const columnOf = (field) => sqlWord(columnName(field.name))

const sqlTypes = { STRING: 'STRING', LONG: 'INT64', DOUBLE: 'FLOAT64', DECIMAL: 'NUMERIC', BOOLEAN: 'BOOL', DATE: 'DATETIME' }
const scalarType = (field) => !field.repeated && sqlTypes[field.type]

function selected(field, staging) {
  const [name, type] = [columnOf(field), scalarType(field)]
  const source = staging.fields.find((each) => each.name.toLowerCase() === field.name.toLowerCase())
  if (!source) return type ? `CAST(NULL AS ${type}) AS ${name}, -- not in the staging table` : `-- ${name} is not in the staging table`
  const column = `stg.${columnOf(source)}`
  return type && scalarType(source) && type !== scalarType(source) ? `CAST(${column} AS ${type}) AS ${name},` : `${column},`
}

// firstScript fills a model's fields from the staging table's of the same names. It reads increments, and passes deletions on.
export const firstScript = (staging, model) => `-- Each record's latest version. Returning mdmDeleted passes its deletion on.
SELECT
${model.fields.map((field) => `  ${selected(field, staging)}`).join('\n')}
  stg.mdmDeleted
  --metadata-v2--
FROM ${sqlWord(staging.sqlName)} AS stg
WHERE TRUE
  --timestamp-- AND stg.mdmCounterForEntity > {{start_from}}
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY stg.mdmTenantId, stg.mdmId
  ORDER BY stg.mdmCounterForEntity DESC
) = 1
`
