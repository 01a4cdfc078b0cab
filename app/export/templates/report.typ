// Sets a Document, given as JSON. Its strings are only ever shown: nothing here may eval one or use it as a path.
// Only `formulas` are Typst's markup, which Pandoc has written.
#let report = json(bytes(sys.inputs.report))
#let formulas = json(bytes(sys.inputs.formulas))
#let words = report.words
#let traditional = report.chinese == "zh-Hant"

// Each list names the usual fonts of Linux, macOS and Windows, and the first that is installed is used. For a character
// that none of them has, Typst looks through all other fonts.
#let simplified-fonts = ("Noto Sans CJK SC", "Noto Sans SC", "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei")
#let traditional-fonts = ("Noto Sans CJK TC", "Noto Sans TC", "PingFang TC", "Heiti TC", "Microsoft JhengHei")
#let chinese-fonts = if traditional { traditional-fonts } else { simplified-fonts }
#let chinese-fonts = (..chinese-fonts, "WenQuanYi Micro Hei")
// Typst carries the last of these, so one is always there.
#let latin-fonts = ("Noto Sans", "Helvetica Neue", "Segoe UI", "Liberation Sans", "DejaVu Sans", "Libertinus Serif")
#if report.language != "en" {
  // Quotation marks and dashes are then taken from the Chinese font.
  latin-fonts = latin-fonts.map(name => (name: name, covers: "latin-in-cjk"))
}

// What is supported is grey, so that colour always means a problem.
#let faint = rgb("59636e")
#let colours = (supported: faint, uncertain: rgb("8a5a00"), unsupported: rgb("b3261e"))
#let washes = (uncertain: rgb("fdf3d8"), unsupported: rgb("fde7e4"))
#let rule = 0.5pt + rgb("c8cdd2")
#let shade = rgb("f2f3f1")
#let margin = 22mm

#set document(title: report.title)
#set page(paper: "a4", margin: margin, numbering: "1 / 1")
#set text(font: latin-fonts + chinese-fonts, size: 10pt, lang: report.language.slice(0, 2))
#set text(region: if traditional { "TW" } else { "CN" }) if report.language != "en"
#set par(leading: if report.language == "en" { 0.75em } else { 0.9em }, spacing: 1.3em)
#set list(spacing: 0.9em)
#set enum(spacing: 0.9em)
#show heading: set block(above: 1.7em, below: 0.9em)
#show heading: set text(size: 11pt)
#show heading.where(level: 1): set text(size: 20pt)
#show heading.where(level: 2): set text(size: 14pt)
#show raw: set text(font: ("DejaVu Sans Mono", ..chinese-fonts), size: 1.1em)
#show raw.where(block: true): block.with(fill: shade, inset: 8pt, radius: 3pt, width: 100%)
#show math.equation: set text(font: ("New Computer Modern Math", ..chinese-fonts), size: 1.05em)
// Chinese has no italics.
#show emph: set text(fill: faint) if report.language != "en"

// Typst lets a long word run off the page. Unlike a zero-width space, an empty box adds nothing to copied text.
#let break-words(length, body) = {
  show regex("[!-~\u{a1}-\u{52f}\u{2010}-\u{2bff}]{" + str(length) + "}"): run => run + box()
  body
}

// Typst refuses a longer address.
#let web-link(url, body) = if url == "" or url.len() > 8000 { body } else { link(url, text(rgb("1f5c99"), body)) }

#let barred(colour, body) = block(stroke: (left: 1.5pt + colour), inset: (left: 9pt, y: 3pt), body)

#let notice(body) = block(fill: washes.uncertain, stroke: (left: 2pt + colours.uncertain), inset: 9pt, width: 100%, body)

#let citation(quote) = {
  let mark = link(label(quote.anchor), text(0.75em, colours.at(quote.verdict), quote.label))
  [#metadata(none)#label("to_" + quote.anchor)#mark]
}

#let data-table(node, render) = {
  let (size, widths) = node.layout
  let head = node.children.first().children
  let body = {
    set text(size: size * 1pt)
    set par(leading: 0.6em)
    table(
      columns: widths.map(width => width * 1fr),
      inset: (x: 0.5em, y: 6pt),
      stroke: (x: none, y: rule),
      fill: (_, row) => if row == 0 { shade },
      align: head.map(cell => (left: left, center: center, right: right).at(cell.align)),
      table.header(..head.map(cell => strong(render(cell.children)))),
      ..node.children.slice(1).map(row => row.children).flatten().map(cell => render(cell.children)),
    )
  }
  block(breakable: node.children.len() > 8, body)
}

#let flag(node) = {
  let colour = colours.at(node.verdict)
  let solid = node.verdict == "unsupported"
  let word = text(if solid { white } else { colour }, 0.8em, weight: "bold", node.text)
  " " + box(fill: if solid { colour }, stroke: 0.5pt + colour, radius: 2pt, inset: (x: 0.25em), outset: (y: 0.25em), word)
  if node.reason != "" { text(colour, 0.85em, " (" + node.reason + ")") }
}

// A formula cannot break, so one that is too wide is made smaller.
#let formula(node) = {
  let body = eval(formulas.at(node.text))
  if not body.block { return body }
  layout(room => {
    let factor = calc.min(1, room.width / calc.max(measure(body).width, 1pt))
    set text(size: factor * 1em)
    block(width: 100%, body)
  })
}

#let source-entry(source) = {
  set par(spacing: 0.8em)
  web-link(source.url, source.title)
  set text(size: 8.5pt)
  let details = (source.address, source.date).filter(each => each not in ("", source.title))
  if details != () { linebreak() + text(faint, details.join(" · ")) }
  if source.partial != "" { linebreak() + text(colours.uncertain, words.partial + source.partial) }
  let caption(body) = block(sticky: true, text(faint, body))
  if source.code != "" { raw(source.code, block: true) }
  if source.output != "" { caption(words.output) + raw(source.output, block: true) }
  if source.inputs != () { caption(words.inputs) }
  for input in source.inputs { barred(rule.paint, input.place + linebreak() + text(faint, input.text)) }
}

#let source-list = grid(
  columns: (auto, 1fr),
  column-gutter: 0.7em,
  row-gutter: 1.2em,
  ..report.sources.map(source => (text(faint, "[" + str(source.id) + "]"), source-entry(source))).flatten(),
)

#let render(nodes) = {
  []
  for node in nodes {
    let (kind, children) = node
    if kind == "paragraph" { par(render(children)) }
    else if kind == "heading" { heading(level: node.number, render(children)) }
    else if kind == "bullet_list" { list(..children.map(item => render(item.children))) }
    else if kind == "ordered_list" { enum(start: node.number, ..children.map(item => render(item.children))) }
    else if kind == "blockquote" { barred(rule.paint, text(faint, render(children))) }
    else if kind == "table" { data-table(node, render) }
    else if kind == "note" { block(above: 1.2em, text(8.5pt, faint, render(children))) }
    else if kind == "chart" { block(width: 100%, align(center, image(bytes(node.svg), alt: node.text))) }
    else if kind == "notice" { notice(render(children)) }
    else if kind == "sources" { source-list }
    else if kind in ("math_inline", "math_block") and node.text in formulas { formula(node) }
    else if kind in ("fence", "math_block") { raw(node.text, block: true) }
    else if kind == "hr" { line(length: 100%, stroke: rule) }
    else if kind == "em" { emph(render(children)) }
    else if kind == "strong" { strong(render(children)) }
    else if kind == "link" { web-link(node.url, render(children)) }
    else if kind in ("code_inline", "math_inline") { raw(node.text) }
    else if kind == "hardbreak" { linebreak() }
    else if kind == "citation" { citation(node.quote) }
    else if kind == "flagged" { highlight(fill: washes.at(node.verdict), render(children)) }
    else if kind == "flag" { flag(node) }
    else { node.text }
  }
}

#let appendix-entry(quote) = {
  let colour = colours.at(quote.verdict)
  block(sticky: true, above: 1.1em, below: 0.5em, text(colour, {
    [#metadata(none)#label(quote.anchor)]
    context link(query(label("to_" + quote.anchor)).first().location(), quote.label)
    " " + words.verdicts.at(quote.verdict)
    if quote.place != "" { " · " + quote.place }
    if quote.reason != "" { " · " + quote.reason }
  }))
  barred(if quote.verdict == "supported" { rule.paint } else { colour }, {
    quote.text
    if quote.formula != "" { linebreak() + text(faint, words.formula + quote.formula) }
  })
}

#let appendix = {
  let quoted = report.sources.filter(source => source.quotes != ())
  if quoted != () {
    heading(level: 2, words.quotes)
    set text(size: 8.5pt)
    set par(leading: 0.65em)
    block(sticky: true, text(faint, words.legend))
    for source in quoted {
      let title = "[" + str(source.id) + "] " + web-link(source.url, source.title)
      heading(level: 3, bookmarked: false, text(9.5pt, title))
      if source.partial != "" { block(sticky: true, text(colours.uncertain, words.partial + source.partial)) }
      source.quotes.map(appendix-entry).join()
    }
  }
}

#show: break-words.with(24)
#if "notice" in sys.inputs { notice(text(9pt, sys.inputs.notice)) }
#render(report.body)
#appendix
