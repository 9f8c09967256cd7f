import { api, path, useLoad } from '../../api.js'
import { number } from '../../format.js'
import { language, t } from '../../i18n.js'
import { html } from '../../lib/preact.js'
import { Badge, Card, Empty, Loaded, Table } from '../../ui/index.js'
import { currentName, isVersioned, ownColumns } from './tables.js'

const percent = new Intl.NumberFormat(language, { style: 'percent', maximumFractionDigits: 1 })

const Guess = ({ guess }) => guess?.type && guess.type !== 'STRING' && html`
  <div class="unwrapped muted small">
    <p>${t('Looks like {type}', guess)}${guess.ambiguous && `, ${t('with two readings')}`}</p>
    ${guess.misfits > 0 && html`<p>${t('Values that do not: {n}', { n: number(guess.misfits) })}</p>`}
  </div>`

function Columns({ table, profile }) {
  if (Number(profile.rows) === 0) return html`<${Empty} title=${t('No rows')} hint=${t('The profile appears once the table has rows.')} />`
  const own = isVersioned(table) ? ownColumns(table).length : Infinity
  const isWhole = own <= profile.columns.length
  return html`
    <${Table} label=${t('Profile')} rows=${profile.columns.slice(0, own)} columns=${[
      { label: t('Column'), cell: ({ name, personal }) => html`<span class="mono">${name}</span> ${personal && html`<${Badge} tone="warning">${t('Personal')}<//>`}` },
      { label: t('Type'), cell: ({ type, guess }) => html`<span class="mono muted">${type}</span><${Guess} guess=${guess} />` },
      { label: t('Filled'), cell: ({ nulls }) => html`<div class="filled"><progress aria-hidden="true" max=${profile.rows} value=${profile.rows - nulls} />${percent.format(Math.floor(1000 * (profile.rows - nulls) / profile.rows) / 1000)}</div>` },
      { label: t('Null or blank'), numeric: true, cell: ({ nulls }) => number(nulls) },
      { label: t('Distinct'), numeric: true, cell: ({ distinct }) => number(distinct) },
      { label: t('Commonest values'), cell: ({ samples }) => html`<div class="samples">${samples.map((sample) => html`<code>${sample}</code>`)}</div>` },
    ]} />
    ${!isWhole && profile.notes.map((note) => html`<p class="card-note muted small">${note}</p>`)}`
}

export function Profile({ table, version }) {
  const name = currentName(table)
  const profile = useLoad(`${version} ${name}`, (signal) => api('GET', path`/profiles/${name}`, undefined, signal))
  return html`
    <${Card} flush title=${name} subtitle=${profile.data && t('Rows: {n}', { n: number(profile.data.rows) })}>
      <${Loaded} from=${profile}>${(data) => html`<${Columns} table=${table} profile=${data} />`}<//>
    <//>`
}
