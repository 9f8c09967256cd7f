import { api, useLoad } from '../../api.js'
import { sqlName, sqlWord } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { Button, Card, Loaded } from '../../ui/index.js'
import { currentName, kindNames } from '../data/tables.js'

function Columns({ table, onDescribed, onInsert, onQuery }) {
  const described = useLoad(!table.columns && table.name, async (signal) => {
    const { columns } = await api('POST', '/query', { sql: `SELECT * FROM ${sqlName(table.name)}`, dryRun: true }, signal)
    onDescribed(table.name, columns)
    return columns
  })
  const name = sqlWord(currentName(table))
  return html`
    <div class="row">
      <${Button} onClick=${() => onQuery(`SELECT *\nFROM ${name}\nLIMIT 100`)}>${t('Start a query')}<//>
      <${Button} onClick=${() => onInsert(name)}>${t('Insert the name')}<//>
    </div>
    <${Loaded} from=${table.columns ? { data: table.columns } : described}>
      ${(columns) => html`
        <ul>
          ${columns.map((column) => html`
            <li><button type="button" title="${column.name} ${column.type}" onClick=${() => onInsert(sqlWord(column.name))}><span>${column.name}</span><span class="type">${column.type}</span></button></li>`)}
        </ul>`}
    <//>`
}

function Entry({ table, ...handlers }) {
  const [open, setOpen] = useState(false)
  return html`
    <details onToggle=${({ target }) => setOpen(target.open)}>
      <summary class="mono">${table.name}</summary>
      ${open && html`<${Columns} table=${table} ...${handlers} />`}
    </details>`
}

export function TableBrowser({ from, ...handlers }) {
  const [search, setSearch] = useState('')
  const matches = (table) => [table, ...(table.columns ?? [])].some(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
  const groups = (tables) => Object.entries(kindNames()).map(([kind, label]) => [label, tables.filter((table) => table.kind === kind)]).filter(([, some]) => some.length > 0)
  return html`
    <${Card} title=${t('Tables')}>
      <${Loaded} from=${from}>
        ${(tables) => tables.length === 0
          ? html`<p class="muted">${t('This tenant has no tables yet.')} <a href="#/data">${t('Go to the data')}</a></p>`
          : html`
            <input type="search" aria-label=${t('Find a table or a column')} placeholder=${t('Find a table or a column')} value=${search} onInput=${({ target }) => setSearch(target.value)} />
            <div class="table-browser">
              ${groups(tables.filter(matches)).map(([label, some]) => html`
                <section key=${label}><h3>${label}</h3>${some.map((table) => html`<${Entry} key=${table.name} table=${table} ...${handlers} />`)}</section>`)}
              ${!tables.some(matches) && html`<p class="muted">${t('No table matches')}</p>`}
            </div>`}
      <//>
    <//>`
}
