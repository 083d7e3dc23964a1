-- Loops, register pressure and profiles.
local shown = require('shown')
local test = require('suite').test

test('a loop is in the outline, and stands out among the blocks', function(editor)
  editor:open('dot.sass')
  editor:type('gO')
  editor:expect(shown.window, 'loop at dot.cu:16', 2)
  editor:type(':lclose<CR>:PtxGraph<CR>')
  editor:expect(shown.window, '│ 0x0170 → 0x0170 (repeats), 0x0210  loop at dot.cu:16: 10 instructions', 2)
end)

test('one command goes to the peak of register pressure', function(editor)
  editor:open('dot.sass')
  editor:find('EXIT')
  editor:type(':PtxPeak<CR>')
  editor:expect(shown.cursor_line, '/*00c0*/')
  editor:expect(shown.notices, 'live registers, at 0xc0')
end)

test('a profile is linked, and its worst stall leads to a load', function(editor)
  local page = table.concat(vim.fn.readfile(vim.fs.joinpath(editor.repository, 'tests', 'profiles', 'dot.csv')), '\n')
  editor:write('dot.csv', page)
  editor:write('stale.csv', (page:gsub('FADD', 'FMUL')))
  editor:open('dot.sass')
  editor:type(':PtxProfile stale.csv<CR>')
  editor:expect(shown.notices, 'another build of `dot`: at 0x1c0')
  editor:type(':PtxProfile dot.csv<CR>')
  editor:expect(shown.notices, 'dot.csv is linked to 1 function')
  editor:type(':PtxProfile<CR>')
  editor:expect(shown.window, 'dot.cu:12: 1250 samples', 2)
  editor:type('<CR>')
  editor:expect(shown.cursor_row, '1250 samples (62.5%), long scoreboard ← LDG.E')
  editor:go_to_definition()
  editor:expect(shown.quickfix, 'LDG.E')
  editor:type(':cclose<CR>:cfirst<CR>')
  editor:expect(shown.cursor_line, 'LDG.E')
  editor:type(':PtxProfile!<CR>')
  editor:expect(shown.notices, 'No profile is linked')
  editor:type(':PtxProfile<CR>')
  editor:expect(shown.notices, 'no profile is linked to this file')
end)

local COLUMN = [[
.version 8.0
.target sm_80
.address_size 64

.visible .entry column() .reqntid 32
{
  .shared .align 4 .b8 tile[4224];
  .reg .b32 %row, %base, %cell;
  mov.u32 %row, %tid.x;
  mov.u32 %base, tile;
  mad.lo.u32 %cell, %row, 128, %base;
  st.shared.u32 [%cell], %row;
  ret;
}
]]

test('a bank conflict goes when the rows are padded as its hover says', function(editor)
  editor:write('column.ptx', COLUMN)
  editor:open('column.ptx')
  editor:find('st.shared')
  editor:expect(shown.cursor_row, '32 wavefronts (ideal 1)')
  editor:type('K')
  editor:expect(shown.popup, 'Padding each row of 128 bytes to 132 gives 1 wavefront.')
  editor:find('128')
  editor:type('cw132<Esc>')
  editor:find('st.shared')
  editor:expect(shown.cursor_row, ' 1 wavefront ')
end)
