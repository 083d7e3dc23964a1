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

test('a binary is offered, and its disassembly follows it', function(editor)
  editor:type(':edit dot.cubin<CR>')
  editor:expect(shown.notices, 'device code for sm_80; :PtxDisassemble')
  editor:type(':PtxDisassemble<CR>')
  editor:expect(shown.cursor_line, 'Function : dot')
  local rebuilt = vim.fs.joinpath(editor.repository, 'tests', 'kernels', 'sm_80', 'kernels.cubin')
  assert(vim.uv.fs_copyfile(rebuilt, vim.fs.joinpath(editor.folder, 'dot.cubin')))
  editor:expect(shown.window, 'Function : scale', 1)
end, 'PTXLS_CUDA_PATH')
