#let accent = rgb("#0b5a8c")
#let boxed(colour, fill) = body => block(width: 100%, fill: fill, stroke: (left: 2.5pt + colour), inset: 9pt, body)
#let answer(body) = boxed(accent, rgb("#eef5fa"))({ show strong: set text(size: 12pt); body })
#let caution = boxed(rgb("#d55e00"), rgb("#fdf3e9"))
#let source(body) = text(fill: luma(70), style: "italic", body)
#let provenance(body) = { show figure: set align(left); set text(size: 9pt); body }
#let horizontalrule = line(length: 100%, stroke: 0.5pt)

#set document(title: [$title$])
#set page(paper: "a4", margin: (x: 2.1cm, y: 2.2cm), numbering: "1 / 1")
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb", ligatures: false)
#set smartquote(enabled: false)
#show heading: set text(fill: accent)
#show heading: set block(above: 1.5em, below: 0.8em)
#show quote.where(block: true): set block(above: 0.8em)
#show quote.where(block: true): it => boxed(luma(180), luma(247))(it.body)

// A very long word may break anywhere, so that it stays on the page.
#show regex("[^\s\p{Han}]{28,}"): it => if it.text.match(regex("^[0-9a-f]{64}$$")) != none { it } else { it.text.clusters().map(box).join() }

#set figure(numbering: none)
#show image: it => layout(room => {
  let height = measure(it, width: room.width).height
  scale(calc.min(86%, 100% * (22cm / height)), reflow: true, it)
})
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.caption: it => block(width: 100%, above: 0.7em, below: 0.7em, sticky: it.position == top, align(left, text(size: 9.5pt, it.body)))
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.where(kind: table): set block(breakable: true)
#show figure.where(kind: table): it => layout(room => block(breakable: measure(it, width: room.width).height > 8cm, it))
#set table(inset: (x: 5pt, y: 3.5pt), stroke: none, fill: (_, y) => if y > 0 and calc.even(y) { luma(246) })
#set table.hline(stroke: 0.5pt)
#show table.cell.where(y: 0): set text(weight: "bold")
#show table: it => {
  set align(left)
  set text(size: calc.min(9pt, 90pt / it.columns.len()), number-type: "lining", number-width: "tabular")
  set par(leading: 0.45em)
  show regex("\p{L}\w{5,}"): word => if it.columns.len() > 10 { word.text.clusters().map(box).join() } else { word }
  block(stroke: (y: 0.8pt), above: 0pt, below: 0pt, it)
}

$if(subtitle)$
#block(below: 0.8em, text(fill: luma(70))[$subtitle$])
$endif$
#block(width: 100%, stroke: (bottom: 1.2pt + accent), inset: (bottom: 8pt), text(size: 18pt, weight: "bold")[$title$])

$body$
