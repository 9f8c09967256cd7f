// The rows of a table that keeps versions: a staging table or a data model.
import { withQuery } from '../../api.js'
import { number, sqlWord } from '../../format.js'
import { t } from '../../i18n.js'
import { html } from '../../lib/preact.js'
import { go } from '../../router.js'
import { Badge, Empty, Stats, Time } from '../../ui/index.js'
import { Preview, useQuery } from './preview.js'
import { currentName, ownColumns, rejectedName } from './tables.js'

// useCounts gives how many records, versions and rejected records a table has, and when it was last written.
export function useCounts(table, version) {
  const count = (name) => `(SELECT COUNT(*) FROM ${sqlWord(name)})`
  const rejected = table.kind === 'model' ? count(rejectedName(table)) : 'NULL'
  const { data } = useQuery(`SELECT ${count(currentName(table))}, COUNT(*), ${rejected}, MAX(mdmLastUpdated) FROM ingestion_${table.name}`, version)
  const [records, versions, rejections, written] = data?.rows[0] ?? []
  return data && { records, versions, rejections, written }
}

function Counts({ table, counts }) {
  const figure = (name) => (counts ? number(counts[name]) : '…')
  return html`
    <${Stats} stats=${[
      { label: t('Current records'), value: figure('records') },
      { label: t('Stored versions'), value: figure('versions') },
      table.kind === 'model' && { label: t('Rejected records'), value: figure('rejections'), tone: counts?.rejections > 0 ? 'warning' : '' },
      { label: t('Last written'), value: counts ? html`<${Time} value=${counts.written} />` : '…' },
    ]} />`
}

// Each row ends with these, which are not shown as they are.
const trailing = ['mdmId', 'mdmTenantId', 'mdmDeleted', 'mdmLastUpdated']

function RecordPreview({ table, route, leading = [], ...preview }) {
  const own = ownColumns(table)
  const of = (row, name) => row.at(trailing.indexOf(name) - trailing.length)
  // A masked id is the same in every row, and would mix their histories.
  const history = (row) => of(row, 'mdmId') === '***'
    ? html`<span class="muted">${t('Masked')}</span>`
    : html`<a href="#${withQuery(route, { record: of(row, 'mdmId'), owner: of(row, 'mdmTenantId') })}">${t('Versions')}</a>`
  const arrange = (columns) => [
    { label: t('Record'), cell: (row) => html`<div class="record-cell">${history(row)}${of(row, 'mdmDeleted') && leading.length === 0 && html`<${Badge} tone="danger">${t('Deletion')}<//>`}</div>` },
    ...columns.slice(0, -trailing.length),
    { label: t('Written at'), cell: (row) => html`<${Time} value=${of(row, 'mdmLastUpdated')} exact />` },
  ]
  return html`
    <${Preview} columns=${[...own, { name: 'mdmId', type: 'STRING' }]} select=${[...leading, ...own.map(({ name }) => sqlWord(name)), ...trailing].join(', ')}
      order="mdmCounterForEntity DESC${own[0].type.match(/^(ARRAY|STRUCT)/) ? '' : `, ${sqlWord(own[0].name)}`}" arrange=${arrange} ...${preview} />`
}

export function Records({ table, route, view, version, counts, empty }) {
  const views = [
    { id: 'current', label: t('Current records'), from: currentName(table) },
    { id: 'all', label: t('All versions'), from: `ingestion_${table.name}` },
    table.kind === 'staging' && { id: 'late', label: t('Late rows, kept out'), from: `superseded_${table.name}` },
  ].filter(Boolean)
  const shown = views.find(({ id }) => id === view) ?? views[0]
  const controls = html`
    <select aria-label=${t('Rows to show')} value=${shown.id} onChange=${({ target }) => go(withQuery(route, { view: target.value }))}>
      ${views.map(({ id, label }) => html`<option value=${id}>${label}</option>`)}
    </select>`
  const nothing = () => {
    if (shown.id === 'late') return html`<${Empty} title=${t('No rows')} hint=${t('A batch load puts here the rows that came after a newer version of their record.')} />`
    return counts?.versions > 0 ? html`<${Empty} title=${t('No current records')} hint=${t('Each one was deleted or rejected. Choose All versions to see them.')} />` : empty
  }
  return html`
    <div class="record-counts"><${Counts} table=${table} counts=${counts} /></div>
    <${RecordPreview} table=${table} route=${route} from=${shown.from} version=${version} controls=${controls} empty=${nothing()} />`
}

export const reasons = "ARRAY_TO_STRING(ARRAY(SELECT e.mdmErrorMsg FROM UNNEST(mdmErrors) AS e WHERE e.mdmActive), '; ')"

export const RejectedRecords = ({ table, route }) => html`
  <${RecordPreview} table=${table} route=${route} from=${rejectedName(table)} leading=${[`${reasons} AS _reason`]}
    empty=${html`<${Empty} icon="check" title=${t('Nothing was rejected')} hint=${t('A record shows here when its pipeline deletes it with a reason in mdmErrors.')} />`} />`
