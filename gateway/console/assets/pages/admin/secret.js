import { t } from '../../i18n.js'
import { html, useEffect, useRef, useState } from '../../lib/preact.js'
import { Button, CopyButton, Notice } from '../../ui/index.js'

function Secret({ label, hint, secret, onDone }) {
  const shown = useRef()
  // The form that had the focus is gone.
  useEffect(() => shown.current.focus(), [])
  return html`
    <${Notice} tone="warning"><p><strong>${t('Copy it now: it is never shown again.')}</strong> ${hint}</p><//>
    <pre ref=${shown} class="code message secret" tabindex="0" role="group" aria-label=${label}>${secret}</pre>
    <div class="row end"><${CopyButton} text=${secret} /><${Button} kind="primary" onClick=${onDone}>${t('Done')}<//></div>`
}

// ThenSecret shows a form, which is a function of reveal, and then the secret that the server made for it, if any.
export function ThenSecret({ label, hint, onDone, children }) {
  const [secret, setSecret] = useState()
  const reveal = (made) => (made ? setSecret(made) : onDone())
  return secret ? html`<${Secret} label=${label} hint=${hint} secret=${secret} onDone=${onDone} />` : children(reveal)
}
