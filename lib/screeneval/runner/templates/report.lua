-- Shapes a notebook's document for HTML, typst and Word.

local html, typst = FORMAT:match("html"), FORMAT:match("typst")
local headings, numbers, has_maths = pandoc.List(), {}, false

local function between(format, before, blocks, after)
  return pandoc.List({ pandoc.RawBlock(format, before) }):extend(blocks):extend({ pandoc.RawBlock(format, after) })
end

local function embedded(path)
  return pandoc.mediabag.make_data_uri(pandoc.mediabag.fetch(path))
end

-- The reader would fetch an <iframe>. The empty table gives it no files and no network besides.
local function read_html(text)
  return pandoc.read(text:gsub("<[iI][fF][rR][aA][mM][eE]", "<span"), "html-auto_identifiers", nil, {}).blocks
end

-- Outputs arrive as HTML. Reading it here gives every format real tables, and leaves no script behind.
-- Jupyter shows a block of any other format as code, and one of typst could download a package.
local read_outputs = {
  RawBlock = function(raw)
    return raw.format == "html" and read_html(raw.text) or pandoc.CodeBlock(raw.text)
  end,

  -- So are tags within a line of Markdown, such as <sup>, which typst and Word would drop.
  Inlines = function(line)
    if not line:find_if(function(part) return part.t == "RawInline" end) then return nil end
    local page = pandoc.write(pandoc.Pandoc({ pandoc.Plain(line) }), "html", { html_math_method = "mathml" })
    return pandoc.utils.blocks_to_inlines(read_html(page))
  end,
}

local find_numbers = {
  Span = function(span)
    if not span.classes:includes("number") then return nil end
    numbers["#" .. span.identifier] = pandoc.utils.stringify(span):gsub("%.$", "")
    return not html and span.content or nil
  end,
}

-- A link such as ([table](#table-ratios)) gets the table's number. If this study has no such table, it goes, with its brackets.
local cite = {
  Inlines = function(line)
    for at = #line, 1, -1 do
      local link = line[at]
      if link and link.t == "Link" and (link.target:match("^#table%-") or link.target:match("^#figure%-")) then
        local after = line[at + 1]
        if numbers[link.target] then
          link.content = numbers[link.target]
        elseif at > 2 and line[at - 1].text == "(" and after and after.t == "Str" then
          after.text = after.text:gsub("^%)", "")
          for gone = at, at - 2, -1 do line:remove(gone) end
        end
      end
    end
    return line
  end,
}

-- Code cells with nothing shown between them fold as one.
local join_code = {
  Blocks = function(blocks)
    local function is_code(block) return block.t == "CodeBlock" and block.classes:includes("notebook-code") end
    for at = #blocks, 2, -1 do
      if is_code(blocks[at]) and is_code(blocks[at - 1]) then
        blocks[at - 1].text = blocks[at - 1].text .. "\n\n" .. blocks:remove(at).text
      end
    end
    return blocks
  end,
}

local shape = {
  Header = function(header)
    if header.level == 1 and (#headings == 0 or header.classes:includes("study")) then
      headings:insert(header.content)
      return {}
    end
  end,

  CodeBlock = function(code)
    if not code.classes:includes("notebook-code") then return nil end
    if not html then return {} end
    return between("html", "<details><summary>Code</summary>", { code }, "</details>")
  end,

  -- typst would turn these into dashes, an ellipsis or a minus sign.
  Str = function(word)
    if typst and (word.text:match("%-[-?%d]") or word.text:match("%.%.%.")) then
      return pandoc.RawInline("typst", '#("' .. word.text:gsub('[\\"]', "\\%0") .. '");')
    end
  end,

  -- Jupyter keeps the capitals in a heading's anchor. In typst, a link to no anchor is an error.
  Link = function(link)
    if not link.target:match("^#") then return nil end
    link.target = numbers[link.target] and link.target or pandoc.text.lower(link.target)
    return (typst or numbers[link.target] and not html) and link.content or link
  end,

  Math = function() has_maths = true end,

  -- A page holds its files, and does not name the places that they have beside it.
  Span = function(span)
    if span.classes:includes("place") then return html and {} or span.content end
  end,

  -- A build makes no network request, so an image from elsewhere becomes a link to it.
  Image = function(image)
    if image.src:match("^data:") then return nil end
    if image.src:match("^%a[%w+.-]+:") or image.src:match("^[/\\][/\\]") then
      return pandoc.Link(#image.caption > 0 and image.caption or image.src, image.src)
    end
    if FORMAT == "docx" and image.src:match("^figures/") then image.src = image.src:gsub("%.svg$", ".png") end
    if html then
      local found, content = pcall(embedded, image.src)
      if found then image.src = content else pandoc.log.warn("There is no image " .. image.src) end
    end
    return image
  end,

  Table = function(grid)
    -- pandas leaves alignment to Jupyter's styles, but for its header. Set all of it to the right, as Jupyter does.
    if grid.classes:includes("dataframe") then
      grid.attr = pandoc.Attr()
      grid.colspecs = grid.colspecs:map(function(column) return { pandoc.AlignRight, column[2] } end)
    end
    if not html then return nil end
    local caption = grid.caption.long
    grid.caption = {}
    local scroller = pandoc.Div({ grid }, { class = "scroll", tabindex = "0" })
    return pandoc.Div({ pandoc.Div(caption, { class = "caption" }), scroller }, { class = "table" })
  end,

  Div = function(div)
    for _, kind in ipairs({ "answer", "caution", "source", "provenance" }) do
      if div.classes:includes(kind) then
        return typst and between("typst", "#" .. kind .. "[", div.content, "]") or pandoc.Div(div.content, { class = kind })
      end
    end
    if div.classes:includes("download") and not html then return {} end
    if div.classes:includes("text") then return div.content end
  end,

  -- A study's own title, which follows the notebook's, takes its place.
  Meta = function(meta)
    meta.title = headings[#headings] or meta.title
    meta.subtitle = #headings > 1 and headings[1] or nil
    meta.maths = html and has_maths and pandoc.RawInline("html", embedded("maths.woff2"))
    meta.lang = "en-GB"
    return meta
  end,
}

return { read_outputs, find_numbers, cite, join_code, shape }
