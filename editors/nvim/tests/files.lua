-- Which files the plug-in claims, and how it colours them.
local shown = require('shown')
local test = require('suite').test

local function read(...)
  return table.concat(vim.fn.readfile(vim.fs.joinpath(...)), '\n')
end

local function filetype_of(path)
  vim.lsp.enable('ptxls', false)
  vim.cmd.edit(vim.fn.fnameescape(path))
  local filetype = vim.bo.filetype
  vim.cmd.bwipeout()
  return filetype
end

test('claims files by their content, and leaves others alone', function(editor)
  local others = { sass = 'sass', txt = 'text', py = 'python', csv = 'csv' }
  local cases = read(editor.repository, 'editors', 'nvim', 'tests', 'detection-cases.json')
  for _, case in ipairs(vim.json.decode(cases, { luanil = { object = true } })) do
    editor:write(case.name, case.text)
    local found = editor:call(filetype_of, case.name)
    local expected = case.language or others[vim.fn.fnamemodify(case.name, ':e')] or ''
    assert(found == expected, ('%s is %q, not %q'):format(case.name, found, expected))
  end
end)

test('claims every listing and dump of the corpus', function(editor)
  local paths = vim.fs.find(function(name, folder)
    local is_listing = name:match('%.d?sass$') or name:match('%.elf$') or name:match('%.txt$')
    return is_listing and not folder:find('decuda', 1, true)
  end, { path = vim.fn.fnamemodify(vim.env.PTXLS_CORPUS, ':p'), limit = math.huge })
  assert(#paths > 200, 'the corpus is incomplete')
  local missed = vim.tbl_filter(function(path)
    return editor:call(filetype_of, path) ~= 'nvsass'
  end, paths)
  assert(#missed == 0, table.concat(missed, '\n'))
end, 'PTXLS_CORPUS')

test('serves a piped listing', function(editor)
  editor:write(
    'probe.lua',
    [[
    vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
    vim.cmd.PtxPlus()
    vim.wait(60000, function() return vim.fn.winnr('$') == 2 end)
    io.write(vim.bo.filetype, table.concat(vim.fn.getbufline(vim.fn.winbufnr(2), 1, '$'), '\n'))
    vim.cmd('qall!')]]
  )
  local command = vim.list_extend({ unpack(editor.command) }, { '-S', 'probe.lua', '-' })
  local run = vim.system(command, { cwd = editor.folder, stdin = read(editor.folder, 'dot.sass') }):wait(150000)
  assert(run.stdout:find('^nvsass.*%.entry dot'), run.stdout .. run.stderr)
end)

test('colours each language of a whole dump', function(editor)
  local parts = vim.tbl_map(function(name)
    return read(editor.folder, name)
  end, { 'dot.ptx', 'dot.elf', 'dot.sass' })
  local dump = 'Fatbin ptx code:\n%s\nmov.u32 $r1.lo, s[0x10];\nFatbin elf code:\n%s\n%s\n--:-:-:Y:1 FFMA R0, R1;'
  editor:write('dump.txt', dump:format(unpack(parts)))
  editor:open('dump.txt')
  for text, group in pairs({
    ['.address_size'] = 'ptxDirective',
    ['mad.lo'] = 'ptxOpcode',
    ['bra '] = 'ptxOpcode',
    ['.lo.s32'] = 'ptxModifier',
    ['.s32'] = 'ptxType',
    ['%ctaid'] = 'ptxRegister',
    ['$r1.lo'] = 'ptxRegister',
    ['@%p1'] = 'ptxGuard',
    ['0f0000'] = 'ptxNumber',
    ['$L__BB0_2:'] = 'ptxLabel',
    ['EIATTR_'] = 'nvsassAttribute',
    ['/*0040*/'] = 'nvsassAddress',
    ['@!P1'] = 'nvsassGuard',
    ['LDG.E'] = 'nvsassOpcode',
    ['.WIDE'] = 'nvsassModifier',
    ['UR6'] = 'nvsassRegister',
    ['c[0x3]'] = 'nvsassMemory',
    ['FFMA'] = 'nvsassOpcode',
  }) do
    editor:find(text)
    local found = editor:call(shown.syntax_group)
    assert(found == group, ('%s is %q, not %s'):format(text, found, group))
  end
end)

test('has help for each command', function(editor)
  local names = editor:call(function()
    return vim.fn.getcompletion('Ptx', 'command')
  end)
  assert(#names > 0, 'the plug-in has no commands')
  for _, name in ipairs(names) do
    editor:type(':help :' .. name .. '<CR>')
    editor:expect(shown.cursor_line, '*:' .. name .. '*')
  end
end)
