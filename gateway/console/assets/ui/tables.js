import { api, useApi, useLoad, withQuery } from '../api.js'
import { number } from '../format.js'
import { t } from '../i18n.js'
import { html, useState } from '../lib/preact.js'
import { Button } from './buttons.js'
import { Empty, Loaded } from './states.js'
import { Value } from './values.js'

// Table's columns are {label, cell(row), numeric}. With no rows it shows empty, if that is given.
export function Table({ label, columns: given, rows, rowKey, empty }) {
  if (rows.length === 0 && empty) return empty
  const columns = given.filter(Boolean)
  const align = (column) => (column.numeric ? 'numeric' : null)
  return html`
    <div class="scroller" tabindex="0" role="region" aria-label=${label}>
      <table>
        <thead><tr>${columns.map((column) => html`<th scope="col" class=${align(column)}>${column.label}</th>`)}</tr></thead>
        <tbody>
          ${rows.map((row) => html`<tr key=${rowKey?.(row)}>${columns.map((column) => html`<td class=${align(column)}>${column.cell(row)}</td>`)}</tr>`)}
        </tbody>
      </table>
    </div>`
}

// Rows shows a page of a query's result. arrange may change the list of Table's columns.
const Rows = ({ label, columns, rows, empty, arrange = (all) => all }) => html`
  <div class="data-rows">
    <${Table} label=${label} rows=${rows} empty=${empty} columns=${arrange(columns.map(({ name, type }, i) => ({
      label: html`${name}<span class="type">${type}</span>`,
      numeric: ['INT64', 'NUMERIC', 'FLOAT64'].includes(type),
      cell: (row) => html`<${Value} value=${row[i]} />`,
    })))} />
  </div>`

// usePager remembers the tokens of the pages so far, until its key changes.
export function usePager(key) {
  const [state, setState] = useState({})
  const tokens = state.key === key ? state.tokens : []
  return {
    token: tokens.at(-1), index: tokens.length,
    forward: (token) => setState({ key, tokens: [...tokens, token] }), back: () => setState({ key, tokens: tokens.slice(0, -1) }),
  }
}

// usePages is useApi for a list that comes in pages, and also has the pager.
export function usePages(route, parameters = {}, options = {}) {
  const pager = usePager(withQuery(route, parameters))
  return { ...useApi(withQuery(route, { ...parameters, pageToken: pager.token }), options), pager }
}

export const Pager = ({ pager, next, children }) => (next || pager.index > 0 || children) && html`
  <div class="pager">
    <span class="muted small">${children}</span>
    ${(next || pager.index > 0) && html`
      <div class="row">
        <${Button} disabled=${pager.index === 0} onClick=${pager.back}>${t('Previous')}<//>
        <span class="muted small">${t('Page {n}', { n: pager.index + 1 })}</span>
        <${Button} disabled=${!next} onClick=${() => pager.forward(next)}>${t('Next')}<//>
      </div>`}
  </div>`

// ResultPages pages through a result whose first page is given. Earlier pages are kept, so that nothing runs twice.
export function ResultPages({ label, first, pageSize, empty, arrange }) {
  const pager = usePager(first)
  const [seen] = useState(() => new Map())
  const later = useLoad(pager.token, async (signal) => {
    if (!seen.has(pager.token)) seen.set(pager.token, await api('POST', '/query', { pageToken: pager.token, pageSize }, signal))
    return seen.get(pager.token)
  })
  return html`
    <${Loaded} from=${pager.token ? later : { data: first }}>
      ${(page) => html`
        <${Rows} label=${label} columns=${first.columns} rows=${page.rows} arrange=${arrange} empty=${empty ?? html`<${Empty} title=${t('No rows')} />`} />
        ${page.rows.length > 0 && html`<${Pager} pager=${pager} next=${page.nextPageToken}>${t('Rows: {n}', { n: number(first.totalRows) })}<//>`}`}
    <//>`
}
