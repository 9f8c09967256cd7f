// What the pages know about tables: their names in SQL, their addresses and their kinds.
import { api, path, useLoad, withQuery } from '../../api.js'
import { t } from '../../i18n.js'

export const kindNames = () => ({
  staging: t('Staging tables'), model: t('Data models'), gold: 'Gold', silver: 'Silver', bronze: 'Bronze', rejected: t('Rejected rows'),
  table: t('Working tables'), view: t('SQL views'),
})

// useTables lists all that SQL can read, as {name, kind, columns}. What the tenant's SQL made comes without columns.
export const useTables = () => useLoad('tables', async (signal) => {
  const [{ tables }, { objects }] = await Promise.all(['/tables', '/sqlObjects'].map((route) => api('GET', route, undefined, signal)))
  return [...tables, ...objects.filter(({ kind }) => kind !== 'FUNCTION').map(({ name, kind }) => ({ name, kind: kind.toLowerCase() }))]
})

export const isVersioned = ({ kind }) => kind === 'staging' || kind === 'model'
export const currentName = (table) => (isVersioned(table) ? `deduplicated_${table.name}` : table.name)

export const rejectedName = (table) => `dm_${table.name}_rej`

// In a staging table or a model, the platform's columns come last and start with mdmId.
export const ownColumns = (table) => (isVersioned(table) ? table.columns.slice(0, table.columns.findIndex(({ name }) => name === 'mdmId')) : table.columns)

export const dataParent = () => ({ label: t('Data'), route: '/data' })
export const stagingRoute = ({ connector, name }) => path`/data/stagings/${connector}/${name}`
export const stagingResource = ({ connector, name }) => path`/connectors/${connector}/stagings/${name}`
export const modelRoute = ({ name }) => path`/data/models/${name}`
export const queryLink = (sql) => `#${withQuery('/query', { sql })}`

// tabsOf takes {id: label}, skips those without a label, and gives Tabs' list and the tab to show.
export function tabsOf(route, labels, wanted) {
  const ids = Object.keys(labels).filter((id) => labels[id])
  const tab = ids.includes(wanted) ? wanted : ids[0]
  return { tab, tabs: ids.map((id) => ({ label: labels[id], route: withQuery(route, { tab: id }), current: id === tab })) }
}

// columnName spells a field's name as its column, as the server does: preço-final is preco_final.
export const columnName = (name) => name.normalize('NFKD').replace(/\p{Mn}/gu, '').replace(/[^\p{L}\p{Nd}]/gu, '_')
  .replace(/\W/gu, (letter) => `u${letter.codePointAt(0).toString(16).padStart(4, '0')}`).replace(/^(?=\d|$)/, '_')

// The API gives only a model's draft, so its table tells which of the fields are published.
export const isPublished = (table, field) => Boolean(table?.columns.some(({ name }) => name === columnName(field.name)))

// completions gives the columns under each name by which SQL knows a table.
export function completions(tables) {
  const names = (table) => {
    if (!isVersioned(table)) return [table.name]
    return [table.name, currentName(table), `ingestion_${table.name}`, table.kind === 'model' ? rejectedName(table) : `superseded_${table.name}`]
  }
  return Object.fromEntries(tables.flatMap((table) => names(table).map((name) => [name, table.columns?.map((column) => column.name) ?? []])))
}
