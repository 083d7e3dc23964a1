-- Edit, compile, see what changed; and views that follow their sources.
local shown = require('shown')
local test = require('suite').test

local function findings()
  local lines = vim.tbl_map(function(it)
    return ('%s <- %s'):format(it.message, vim.trim(vim.fn.getline(it.lnum + 1)))
  end, vim.diagnostic.get(0))
  return table.concat(lines, '\n')
end

local function bar_of_sass()
  local window = vim.fn.win_getid(2)
  return window > 0 and vim.api.nvim_eval_statusline(vim.wo[window].winbar, { winid = window, maxwidth = 999 }).str
    or ''
end

test('spills and conflicts are found, removed, and seen to go in the diff', function(editor)
  editor:type(':edit gemm.cu<CR>:PtxSass -DPLAIN_ROWS -DBLOCKS_PER_SM=4<CR>')
  assert(editor:expect(findings, '<- load_matrices(a[i]'):find('bank conflicts[^<]*<%- load_matrices%(a'))
  editor:expect(findings, 'bytes spill loads <- __global__')
  editor:find('multiply(sums')
  editor:expect(shown.highlighted, 'HMMA', 2)

  editor:type(':%s/ifdef PLAIN_ROWS/if 0/ | %s/128, BLOCKS_PER_SM/128/ | write<CR>')
  editor:expect(bar_of_sass, 'sm_80: gemm changed: registers 128 → ')
  editor:expect(findings, '')
  editor:type(':PtxDiff<CR>')
  assert(editor:expect(shown.window, 'gemm (sm_80): changed', 3):find('spills %d+ → 0.*bank conflicts 16 → 0'))
end, 'PTXLS_CUDA_PATH')

test('a save keeps the place in the SASS, and a failure keeps the SASS', function(editor)
  local function sass_cursor()
    return vim.fn.getbufoneline(vim.fn.winbufnr(2), vim.fn.line('.', vim.fn.win_getid(2)))
  end
  editor:type(':edit dot.cu<CR>:PtxSass sm_86<CR>')
  editor:expect(shown.window, 'code for sm_86', 2)
  editor:find('atomicAdd')
  local before = editor:expect(sass_cursor, '/*0'):match('%*/%s+([%w.]+)')
  editor:type(':%s/y\\[i\\] \\*/__sinf(y[i]) */ | call search("atomicAdd") | write<CR>')
  editor:expect(shown.window, 'MUFU.SIN', 2)
  editor:expect(sass_cursor, before)
  editor:type(':PtxDiff<CR>')
  assert(editor:expect(shown.window, 'MUFU.SIN', 3):find('MUFU.SIN[^\n]*dot.cu:12'))

  editor:type(':%s/__sinf/no_such_thing/ | write<CR>')
  editor:expect(findings, '"no_such_thing" is undefined <- product =')
  editor:expect(bar_of_sass, 'STALE: nvcc failed')
  editor:expect(shown.window, 'MUFU.SIN', 2)

  editor:write('dot.cu', '__global__ void other(float *x) { *x = __cosf(*x); }')
  editor:type('<C-w>l:edit<CR>')
  editor:expect(shown.window, 'MUFU.COS', 2)
  editor:expect(shown.window, 'other (sm_86): added', 3)
end, 'PTXLS_CUDA_PATH')

--- Puts a compiler before the real one. After `hold`, its next run waits until the server ends it.
local function use_held_compiler(editor)
  local script = vim.fs.joinpath(editor.repository, 'editors', 'nvim', 'tests', 'held-nvcc')
  assert(vim.uv.fs_copyfile(script, vim.fs.joinpath(editor.folder, 'nvcc')))
  editor:call(function(folder)
    vim.lsp.config('ptxls', { settings = { ptxls = { cudaPath = folder } } })
  end, editor.folder)
end

--- Types keys that start a compile, and returns while it runs.
local function hold(editor, keys)
  editor:write('hold', '')
  editor:type(keys)
  editor:expect(function()
    return vim.uv.fs_stat('hold') and 'waiting' or ''
  end, '')
end

test('a save during a compile is not missed, and keeps the new flags', function(editor)
  use_held_compiler(editor)
  editor:write('one.cu', '__global__ void one(float *x) { *x = __sinf(*x); }')
  hold(editor, ':edit one.cu<CR>:PtxSass<CR>')
  editor:type(':s/__sinf/__cosf/ | write<CR>')
  editor:expect(shown.window, 'MUFU.COS', 2)

  hold(editor, ':PtxSass sm_86<CR>')
  editor:type(':s/__cosf/__log2f/ | write<CR>')
  assert(editor:expect(shown.window, 'MUFU.LG2', 2):find('code for sm_86'))
end, 'PTXLS_CUDA_PATH')

test('a cancelled or refused compile leaves the SASS stale, until an included file is saved', function(editor)
  use_held_compiler(editor)
  editor:write('one.cu', '__global__ void one(float *x) {\n#include "body.tpp"\n}')
  editor:write('body.tpp', '*x = __sinf(*x);')
  editor:type(':edit one.cu<CR>:PtxSass<CR>')
  editor:expect(shown.window, 'MUFU.SIN', 2)

  editor:call(function()
    vim.api.nvim_create_autocmd('LspProgress', {
      group = vim.api.nvim_create_augroup('cancels', {}),
      pattern = 'begin',
      callback = function(event)
        local params = event.data.params
        if params.value.cancellable then
          local client = assert(vim.lsp.get_client_by_id(event.data.client_id))
          client:notify('window/workDoneProgress/cancel', { token = params.token })
        end
      end,
    })
  end)
  editor:write('hold', '')
  editor:type(':write<CR>')
  editor:expect(bar_of_sass, 'STALE: the compile was cancelled')
  assert(editor:expect(shown.window, '\n// STALE, since the compile was cancelled\n', 2):find('MUFU.SIN'))

  vim.fn.delete(vim.fs.joinpath(editor.folder, 'hold'))
  editor:type(':autocmd! cancels<CR>:edit body.tpp<CR>:s/__sinf/__cosf/ | write<CR>')
  assert(not editor:expect(shown.window, 'MUFU.COS', 2):find('STALE'), 'the mark has stayed')

  editor:type(':edit one.cu<CR>:PtxSass sm_1234x<CR>')
  editor:expect(bar_of_sass, 'STALE: ')
  assert(editor:expect(shown.window, '\n// STALE, since ', 2):find('MUFU.COS'))
end, 'PTXLS_CUDA_PATH')

test('a binary is offered, and its disassembly follows it or is marked stale', function(editor)
  editor:type(':edit dot.cubin<CR>')
  editor:expect(shown.notices, 'device code for sm_80; :PtxDisassemble')
  editor:type(':PtxDisassemble<CR>')
  editor:expect(shown.cursor_line, 'Function : dot')
  editor:write('dot.cubin', 'no binary')
  assert(editor:expect(shown.window, '// STALE, since ', 1):find('Function : dot'))
  editor:expect(shown.notices, 'dot.nvsass is stale')
  local rebuilt = vim.fs.joinpath(editor.repository, 'tests', 'kernels', 'sm_80', 'kernels.cubin')
  assert(vim.uv.fs_copyfile(rebuilt, vim.fs.joinpath(editor.folder, 'dot.cubin')))
  assert(not editor:expect(shown.window, 'Function : scale', 1):find('STALE'), 'the mark has stayed')
end, 'PTXLS_CUDA_PATH')
