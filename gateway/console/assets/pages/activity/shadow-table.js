import { number } from '../../format.js'
import { t } from '../../i18n.js'
import { html } from '../../lib/preact.js'
import { Badge, Card, None, Notice, Stats, Table } from '../../ui/index.js'
import { Change, difference, share } from './change.js'
import { Samples } from './shadow-samples.js'

export const differingRows = (table) => Number(table.added) + Number(table.removed) + Number(table.changed)

export const differs = (table) => differingRows(table) > 0 || table.rejections.changed !== '0' || table.schemaChanges.length > 0

function Counts({ table }) {
  const { published, draft, changed } = table.rejections
  const stat = (label, count, tone) => ({ label, value: number(count), tone: count === '0' ? '' : tone })
  return html`
    <${Stats} stats=${[
      stat(t('Rows added'), table.added, 'success'), stat(t('Rows removed'), table.removed, 'danger'),
      stat(t('Rows changed'), table.changed, 'warning'), stat(t('Rows unchanged'), table.unchanged),
      (published !== '0' || draft !== '0') &&
        { label: t('Rejected rows'), value: `${number(published)} → ${number(draft)}`, hint: t('Rejections that differ: {n}', { n: number(changed) }) },
    ]} />`
}

function Columns({ table }) {
  const matched = Number(table.changed) + Number(table.unchanged)
  const shown = table.columns.filter((column) => column.changed !== '0' || column.publishedSum || column.draftSum).toSorted((a, b) => b.changed - a.changed)
  const others = table.columns.length - shown.length
  const sum = (value) => (value ? number(value) : html`<${None} />`)
  const changed = (column) => html`
    <span class="share warning" title=${share(column.changed, matched)}>
      ${number(column.changed)}<span class="bar"><span style=${{ width: `${matched && (100 * column.changed) / matched}%` }} /></span>
    </span>`
  return html`
    <${Card} title=${t('Changes by column')} flush>
      <${Table} label=${t('Changes by column')} rows=${shown} empty=${html`<p class="padded muted">${t('No value differs in the rows that both sides have.')}</p>`} columns=${[
        { label: t('Column'), cell: (column) => html`<span class="mono" title=${column.type}>${column.name}</span> ${column.masked && html`<${Badge}>${t('masked')}<//>`}` },
        { label: t('Rows changed'), numeric: true, cell: changed },
        { label: t('Sum before'), numeric: true, cell: (column) => sum(column.publishedSum) },
        { label: t('Sum after'), numeric: true, cell: (column) => sum(column.draftSum) },
        { label: t('Difference'), numeric: true, cell: ({ publishedSum, draftSum }) =>
          ((difference(publishedSum, draftSum) ?? '0') === '0' ? html`<${None} />` : html`<${Change} before=${publishedSum} after=${draftSum} />`) },
      ]} />
      ${shown.length > 0 && others > 0 && matched > 0 && html`<p class="pager muted small">${t('Other columns, with no change: {n}', { n: others })}</p>`}
    <//>`
}

function SchemaChange({ change: { before, after } }) {
  if (!before) return html`<${Badge} tone="success">${t('New column')}<//> <span class="mono">${after}</span>`
  if (!after) return html`<${Badge} tone="danger">${t('Dropped column')}<//> <span class="mono">${before}</span>`
  return html`<${Badge} tone="warning">${t('New type')}<//> <span class="mono">${before} → ${after}</span>`
}

const Schema = ({ changes }) => changes.length > 0 && html`
  <${Card} title=${t('Schema changes')} flush>
    <${Table} label=${t('Schema changes')} rows=${changes} columns=${[
      { label: t('Column'), cell: (change) => html`<span class="mono">${change.column}</span>` },
      { label: t('What changed'), cell: (change) => html`
        <${SchemaChange} change=${change} />
        ${!change.stored && html`<p class="muted small">${t('The data model lacks it, so it is neither stored nor compared.')}</p>`}` },
    ]} />
  <//>`

// TableDiff is one table of a shadow run's result. Its children stand beside the columns.
export const TableDiff = ({ shadow, table, children }) => html`
  <${Counts} table=${table} />
  ${table.outranked !== '0' && html`
    <${Notice} tone="warning">${t('Records to which the draft gives a lower counter: {n}. An ordinary run would leave them as they are. Only a rebuild updates them.', { n: number(table.outranked) })}<//>`}
  <div class="with-aside shadow-summary">
    <div class="stack">
      <${Columns} table=${table} />
      <${Schema} changes=${table.schemaChanges.filter(({ stored }) => shadow.publishedVersion > 0 || !stored)} />
    </div>
    ${children}
  </div>
  ${(differingRows(table) > 0 || table.rejections.changed !== '0') && html`<${Samples} table=${table} expireTime=${shadow.expireTime} />`}`
