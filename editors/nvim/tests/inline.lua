-- Inline PTX in C++ and Python, where the plug-in is a guest.
local shown = require('shown')
local test = require('suite').test

local function read(editor, name)
  return table.concat(vim.fn.readfile(vim.fs.joinpath(editor.repository, 'editors', 'nvim', 'tests', name)), '\n')
end

local function open_kernel(editor)
  editor:write('inline.cu', read(editor, 'inline.cu'))
  editor:open('inline.cu')
  editor:expect(shown.diagnostics, '2: asm-output-read')
end

test('inline: only a file with PTX gets a client', function(editor)
  local cases = vim.json.decode(read(editor, 'inline-cases.json'))
  table.sort(cases, function(one, other)
    return not one.hasPtx and other.hasPtx
  end)
  for _, case in ipairs(cases) do
    editor:write(case.name, case.text)
    local count = editor:call(function(name)
      vim.cmd.edit(name)
      return #vim.lsp.get_clients({ bufnr = 0, _uninitialized = true })
    end, case.name)
    assert(count == (case.hasPtx and 1 or 0), ('%s has %d clients'):format(case.name, count))
    assert(editor:call(shown.client_names) == (case.hasPtx and 'ptxls_inline' or ''), case.name)
  end
end)

test('inline: PTX that is typed later is checked', function(editor)
  editor:write('later.cpp', 'void f(int x) {\n}')
  editor:type(':edit later.cpp<CR>ox += 1;<Esc>')
  editor:expect(shown.cursor_line, 'x += 1;')
  assert(editor:call(shown.client_names) == '', 'a server runs for plain C++')
  editor:type('oasm("ad.s32 %0, %0, 1;" : "+r"(x));<Esc>')
  editor:expect(shown.diagnostics, '3: unknown-opcode')
end)

test('inline: a setting keeps the guest out', function(editor)
  editor:write('inline.cu', read(editor, 'inline.cu'))
  editor:type(':let g:ptxls_inline_ptx = v:false | edit inline.cu<CR>')
  editor:expect(shown.cursor_line, 'inline.cu: __device__')
  assert(editor:call(shown.client_names) == '', 'a server runs')
end)

test('inline: a string is hovered, completed and fixed', function(editor)
  open_kernel(editor)
  editor:find('add.s32')
  editor:type('K')
  editor:expect(shown.popup, 'add')
  editor:call(function()
    vim.lsp.buf.code_action({ apply = true, context = { only = { 'quickfix' }, diagnostics = {} } })
  end)
  editor:expect(shown.cursor_line, '"+r"(total)')
  editor:expect(shown.diagnostics, '')

  editor:find('%1;')
  editor:type('<C-]>')
  editor:expect(function()
    return vim.fn.getline('.'):sub(vim.fn.col('.'), vim.fn.col('.') + 4)
  end, 'step)')

  editor:find('.f32')
  editor:type('i.L1::no_a<C-x><C-o>')
  editor:expect(shown.cursor_line, 'ld.global.L1::no_allocate.f32')
end)

test('inline: a string has colours and hints, which follow edits', function(editor)
  open_kernel(editor)
  for text, group in pairs({ ['add.'] = 'PtxlsOpcode', ['global.'] = 'PtxlsModifier', ['%1]'] = 'PtxlsName' }) do
    editor:find(text)
    editor:expect(shown.marked_groups, group)
  end
  editor:find('return')
  editor:expect(shown.marked_groups, '')
  editor:find('ld.global')
  editor:expect(shown.cursor_row, '[%1 address]')
  editor:type(':%s/address/source/<CR>')
  editor:expect(shown.cursor_row, '[%1 source]')
  editor:type(':edit!<CR>')
  editor:expect(shown.cursor_row, '[%1 address]')
  editor:type(':PtxHints symbols<CR>')
  editor:expect(shown.cursor_row, '[%1]')
  editor:type(':set filetype=text<CR>')
  editor:find('add.')
  editor:expect(shown.marked_groups, '')
end)

test("inline: the guest leaves the host's features to its own server", function(editor)
  editor:open('dot.ptx')
  open_kernel(editor)
  assert(editor:call(shown.client_names) == 'ptxls ptxls_inline', 'each kind of buffer needs its own client')
  local claimed = editor:call(function()
    local methods = { 'formatting', 'rangeFormatting', 'rename', 'foldingRange', 'documentSymbol', 'codeLens' }
    vim.list_extend(methods, { 'prepareCallHierarchy', 'semanticTokens/full', 'inlayHint', 'implementation' })
    local found = vim.tbl_filter(function(method)
      return #vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/' .. method }) > 0
    end, methods)
    return table.concat(found, ' ')
      .. vim.bo.formatexpr
      .. (vim.lsp.inlay_hint.is_enabled({ bufnr = 0 }) and 'hints' or '')
  end)
  assert(claimed == '', claimed)
end)
