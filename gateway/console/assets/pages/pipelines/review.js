import { api, path } from '../../api.js'
import { bytes, number } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { go } from '../../router.js'
import { can } from '../../session.js'
import { Badge, Button, Card, Checkbox, Diff, Empty, Form, Loaded, None, Notice, Table, Time, toast } from '../../ui/index.js'
import { PipelineLinks, routeOf, Sentence, Warnings } from './labels.js'
import { ShadowButton } from './runs.js'

export const Problems = ({ review, mendable }) => review.problems.length > 0 && html`
  <${Notice} tone="danger">
    <div><strong>${t('The draft cannot be published')}</strong>${review.problems.map((text) => html`<p class="message">${text}</p>`)}</div>
    ${mendable && html`<${Button} href="#${routeOf(review.pipeline.name, 'sql')}">${t('Open the SQL')}<//>`}
  <//>`

export const Changes = ({ changes }) => changes.map(({ description, destructive, diff }) => html`
  <div class="review-change">
    <div>${destructive && html`<${Badge} tone="danger">${t('Destructive')}<//>`}<${Sentence} text=${description} /></div>
    ${diff && html`<${Diff} text=${diff} />`}
  </div>`)

// Approval is the form that publishes what was reviewed. Key it by the review's checksum, so that a tick never outlives its review.
export function Approval({ destructive, blocked, children, ...form }) {
  const [confirmed, setConfirmed] = useState(false)
  return html`
    <${Form} ...${form} danger=${destructive > 0} disabled=${blocked || (destructive > 0 && !confirmed)}>
      ${children}
      ${destructive > 0 && html`
        <${Notice} tone="danger">
          <${Checkbox} name="destructive" value=${confirmed} onChange=${setConfirmed} label=${t('I accept the destructive changes')} hint=${t('Marked among the differences: {n}', { n: destructive })} />
        <//>`}
    <//>`
}

function Shadow({ review: { shadow, pipeline, problems }, canStart }) {
  if (!shadow) {
    return html`
      <${Card} title=${t('Effect on the data')} actions=${canStart && problems.length === 0 && html`<${ShadowButton} name=${pipeline.name} />`}>
        <p class="muted">${t('This draft has had no shadow run. One shows which records would change, and touches no data.')}</p>
      <//>`
  }
  const count = (label, key) => ({ label, numeric: true, cell: (table) => number(table[key]) })
  return html`
    <${Card} flush title=${t('Effect on the data')} actions=${html`<a href="#${path`/shadows/${shadow.taskId}`}">${t('Open the shadow result')}</a>`}
      subtitle=${html`${shadow.differs ? t('The shadow run found differences') : t('The shadow run found no differences')} · <${Time} value=${shadow.readTime} />`}>
      <${Table} label=${t('Effect on the data')} rows=${shadow.tables} columns=${[
        { label: t('Table'), cell: ({ name }) => html`<span class="mono">${name}</span>` },
        count(t('Added'), 'added'), count(t('Removed'), 'removed'), count(t('Changed'), 'changed'), count(t('Unchanged'), 'unchanged'),
      ]} />
    <//>`
}

const writeModes = () => ({ merge: t('Merges by id'), replace: t('Replaces all rows'), append: t('Appends') })

const Writes = ({ tables }) => html`
  <${Card} flush title=${t('What it reads and writes')}>
    <${Table} label=${t('What it reads and writes')} rows=${tables} columns=${[
      { label: t('Table'), cell: ({ name }) => html`<span class="mono">${name}</span>` },
      { label: t('Reads from'), cell: ({ sources }) => (sources.length > 0 ? html`<span class="mono">${sources.join(', ')}</span>` : html`<${None} />`) },
      { label: t('Each run'), cell: ({ writeMode }) => html`<span class="unwrapped">${writeModes()[writeMode] ?? writeMode}</span>` },
    ]} />
  <//>`

const Estimate = ({ estimate }) => html`
  <p>${estimate.partial ? t('A full run reads at least {size}.', { size: bytes(estimate.bytes) }) : t('A full run reads about {size}.', { size: bytes(estimate.bytes) })}</p>
  ${estimate.maxBytesBilled !== '0' && html`<p>${t('One query may be billed for {size}.', { size: bytes(estimate.maxBytesBilled) })}</p>`}`

export const Effects = ({ review }) => html`
  ${review.effects.map((text) => html`<${Sentence} text=${text} />`)}
  ${review.downstream.length > 0 && html`<div><h3>${t('Pipelines downstream')}</h3><${PipelineLinks} names=${review.downstream} /></div>`}`

function Review({ review, canShadow, reload }) {
  const { name, publishedVersion, hasUnpublishedChanges: changed } = review.pipeline
  const publish = async () => {
    try {
      const { pipeline } = await api('POST', `${routeOf(name)}/publish`, { checksum: review.checksum, publishedVersion, destructiveChanges: review.destructiveChanges })
      toast(t('Version {n} is published. Run it when you are ready.', { n: pipeline.publishedVersion }))
      go(routeOf(name))
    } catch (error) {
      // A toast outlasts the form, which goes if the draft has changed meanwhile.
      toast(error.message, 'danger')
    }
    reload()
  }
  const effects = html`<${Effects} review=${review} />`
  return html`
    <${Problems} review=${review} mendable />
    <${Warnings} warnings=${review.warnings} />
    <div class="with-aside">
      <div class="stack">
        <${Card} title=${publishedVersion ? t('Differences from version {n}', { n: publishedVersion }) : t('The first version')}>
          ${changed
            ? html`<${Changes} changes=${review.changes} />`
            : html`<${Empty} icon="check" title=${t('Nothing to publish')} hint=${t('The draft equals the published version. Change it, and the differences show here.')} />`}
        <//>
        ${changed && html`<${Shadow} review=${review} canStart=${canShadow} />`}
        <${Writes} tables=${review.tables} />
      </div>
      <div class="stack">
        ${changed && html`
          <${Card} title=${t('What publishing does')}>
            ${can('MEMBER')
              ? html`<${Approval} key=${review.checksum} submit=${t('Publish version {n}', { n: publishedVersion + 1 })} onSubmit=${publish}
                  destructive=${review.destructiveChanges} blocked=${review.problems.length > 0}>${effects}<//>`
              : effects}
          <//>`}
        <${Card} title=${t('Limits and cost')}>
          <div class="muted">${review.limits.map((text) => html`<p>${text}</p>`)}${review.estimate && html`<${Estimate} estimate=${review.estimate} />`}</div>
        <//>
      </div>
    </div>`
}

export function ReviewTab({ review, reload, edits }) {
  const reloadBoth = () => {
    reload()
    review.reload()
  }
  return html`<${Loaded} from=${review}>${(data) => html`<${Review} review=${data} canShadow=${!edits} reload=${reloadBoth} />`}<//>`
}
