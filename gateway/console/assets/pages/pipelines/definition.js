import { api } from '../../api.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { Editor, Field, Form } from '../../ui/index.js'
import { announce, useReplacement } from './drafts.js'
import { useUnsaved } from './unsaved.js'

const file = 'definition.yaml'

const example = `name: sales
description: Revenue by month

tables:
  sales:
    source: {file: sales.csv}
    key: [order_id]
    columns:
      order_id: STRING
      ordered_on: {type: DATE, required: true}
      amount: {type: DECIMAL, required: true, min: 0}
    steps:
      - dates: {column: ordered_on, format: YYYY-MM, into: month}

gold:
  monthly_revenue:
    from: sales
    steps:
      - groupBy: {by: [month], measures: {revenue: sum(amount), orders: count()}}
`

// nameIn finds the pipeline's name in JSON, or on a plain line of YAML. It gives nothing where it could misread one.
function nameIn(text) {
  try {
    return String(Object.entries(JSON.parse(text)).find(([key]) => key.toLowerCase() === 'name')[1]).trim()
  } catch {
    const line = /^["']?name["']? *: +(?:"([^"\\\n]+)"|'([^'\n]+)'|([^\s"'&*!|>#[{].*?))(?:[ \t]+#.*)?[ \t]*$(?!\s*\n[ \t]+[^\s#])/im
    return text.match(line)?.slice(1).find(Boolean).trim()
  }
}

// DefinitionForm saves a medallion definition: of the pipeline that it replaces, or else of a new one.
export function DefinitionForm({ replaces, onSaved, onCancel }) {
  const [kept, keep] = useUnsaved(`definition ${replaces ?? ''}`)
  const [error, setError] = useState()
  const { mayWrite, question } = useReplacement()
  const text = kept?.text ?? (replaces ? '' : example)
  const edit = (typed) => {
    keep({ text: typed })
    setError()
  }
  const save = async () => {
    const name = nameIn(text)
    if (!name) throw new Error(t('Give the pipeline its name on an unindented line of its own, such as "name: sales".'))
    if (replaces && name !== replaces) throw new Error(t('This defines {name}, and not {other}. Change its name, or create it as a new pipeline.', { name, other: replaces }))
    if (!replaces && !(await mayWrite(name))) return
    const saved = await api('POST', '/medallions', { definitions: [{ path: file, text }] }).catch((failure) => {
      setError(failure)
      throw failure
    })
    keep()
    announce(saved.warnings)
    onSaved(saved.pipelines[0])
  }
  return html`
    <${Form} submit=${replaces ? t('Save draft') : t('Create draft')} onSubmit=${save} onCancel=${onCancel}>
      <p class="muted">
        ${replaces
          ? t('The server keeps what a definition means, and not its text. Open or paste your whole file: it takes the place of the draft.')
          : t('Declare the tables, their rules and the marts. You upload the data files once the draft exists.')}
      </p>
      <${Field} name="file" type="file" accept=".yaml,.yml,.json" label=${t('Open a YAML or JSON file')} onChange=${async ([chosen]) => chosen && edit(await chosen.text())} />
      <${Editor} label=${t('Medallion definition')} language="yaml" value=${text} problem=${error} onChange=${edit} />
      ${question}
    <//>`
}
