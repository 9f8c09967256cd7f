import { api, path, useApi } from '../../api.js'
import { number } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { go } from '../../router.js'
import { Button, Checkbox, Facts, Form, Loaded, Notice, Status } from '../../ui/index.js'
import { isActive } from '../activity/tasks.js'
import { isMedallion, routeOf } from './labels.js'
import { taskRoute } from './runs.js'

const Counts = ({ task: { rows } }) => html`
  <${Facts} facts=${[[t('Rows to write'), number(rows.written)], [t('Rows to replace'), number(rows.replaced)], [t('Records to delete'), number(rows.retired)]]} />`

// A medallion run replaces whole tables, and only its log counts each of them.
const TableCounts = ({ task }) => html`
  <${Loaded} from=${useApi(path`/tasks/${task.id}/logs`)}>${({ logs }) => logs.map(({ message }) => html`<p class="message small">${message}</p>`)}<//>`

function DryRun({ id, Result }) {
  const task = useApi(path`/tasks/${id}`, { every: (latest) => isActive(latest) && 700 })
  return html`
    <${Loaded} from=${task}>
      ${({ status, error }) => status === 'COMPLETED'
        ? html`<${Result} task=${task.data} />`
        : html`<div><${Status} status=${status} /><p class="message">${error}</p></div>`}
    <//>`
}

export function RollbackForm({ pipeline, version, close }) {
  const [dryRun, setDryRun] = useState()
  const [losses, setLosses] = useState()
  const [confirmed, setConfirmed] = useState(false)
  const [failure, setFailure] = useState()
  const start = (options) => api('POST', `${routeOf(pipeline.name)}/rollback`, { version, ...options })
  const count = () => start({ dryRun: true }).then(setDryRun, setFailure)
  const rollBack = async () => {
    setFailure()
    try {
      go(taskRoute(await start({ confirmDestructive: confirmed })))
    } catch (error) {
      if (!error.losses) throw error
      setLosses(error.losses)
    }
  }
  return html`
    <${Form} danger submit=${t('Roll back to version {n}', { n: version })} disabled=${Boolean(losses) && !confirmed} onSubmit=${rollBack} onCancel=${close}>
      <p>${t('The definition of version {n} is published as version {next}, and runs on all the data of today. The rows that later versions wrote are replaced, in one commit.', { n: version, next: pipeline.publishedVersion + 1 })}</p>
      <p class="muted">${t('The schedule keeps its state. The draft goes back too, unless it has unpublished changes.')}</p>
      <div class="dry-run" aria-live="polite">
        ${dryRun
          ? html`<${DryRun} id=${dryRun.id} Result=${isMedallion(pipeline) ? TableCounts : Counts} />`
          : html`<div class="row"><${Button} onClick=${count}>${t('Count first')}<//><span class="muted small">${t('A dry run, which changes nothing.')}</span></div>`}
      </div>
      ${failure && !dryRun && html`<${Notice} tone="danger"><p class="message">${failure.message}</p><//>`}
      ${losses && html`
        <${Notice} tone="danger">
          <div class="stack">
            <div><strong>${t('Nothing was rolled back yet, because this could not be undone')}</strong><p class="message">${losses}</p></div>
            <${Checkbox} name="destructive" label=${t('I accept the destructive changes')} value=${confirmed} onChange=${setConfirmed} />
          </div>
        <//>`}
    <//>`
}
