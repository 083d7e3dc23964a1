-- The plug-in with the real server.
local shown = require('shown')

Test('hover shows an instruction as PTXPlus', function(editor)
  editor:open('dot.sass')
  editor:find('IMAD R2, R2')
  editor:type('K')
  editor:expect(shown.popup, 'mad.lo.s32 $r2, $r2, %ntid.x, $r7;')
end)

Test('the translation follows both cursors, and edits', function(editor)
  editor:open('dot.sass')
  editor:find('IMAD R2, R2')
  editor:type(':PtxPlus<CR>')
  editor:expect(shown.window, '.entry dot', 2)
  editor:expect(shown.highlighted, 'mad.lo.s32 $r2', 2)
  editor:find('RED.E.ADD')
  assert(not editor:expect(shown.highlighted, 'red.', 2):find('mad.lo'))

  editor:type('<C-w>l')
  editor:find('%ctaid.x')
  editor:expect(shown.highlighted, 'S2R R2, SR_CTAID.X', 1)
  editor:expect(shown.highlighted, '', 2)
  editor:type('K')
  editor:expect(shown.popup, '%ctaid')
  editor:type('dd')
  editor:expect(function()
    return vim.v.errmsg
  end, 'E21')

  editor:type('<C-w>h:%s/SR_CTAID.X/SR_CTAID.Z/<CR>')
  editor:expect(shown.window, '%ctaid.z', 2)
  editor:type(':only<CR>')
  editor:expect(shown.highlighted, '', 1)
  editor:type(':PtxPlus!<CR>')
  editor:expect(shown.window, '%ctaid.z', 2)
end)

Test('the code action opens the translation in a split', function(editor)
  editor:open('dot.sass')
  editor:find('LDG.E')
  editor:call(function()
    vim.lsp.buf.code_action({
      apply = true,
      filter = function(action)
        return action.title:find('PTXPlus') ~= nil
      end,
    })
  end)
  editor:expect(shown.highlighted, 'ld.global', 2)
end)

Test('a command that fails says why', function(editor)
  editor:open('dot.ptx')
  editor:type(':PtxPlus<CR>')
  editor:expect(shown.notices, 'SASS')
end)

Test('errors come and go with typing', function(editor)
  editor:open('dot.ptx')
  editor:find('%r9, %r1, %r2')
  editor:type('ciw%r99<Esc>')
  editor:expect(shown.diagnostics, '%r99')
  editor:type('u')
  editor:expect(shown.diagnostics, '')
end)

Test(':checkhealth finds the server, or says how to get it', function(editor)
  editor:type(':checkhealth ptxls<CR>')
  editor:expect(shown.window, 'OK ptxls 0.', 1)
  editor:type(":bwipeout | lua vim.lsp.config('ptxls', { cmd = { 'no-such-server' } })<CR>:checkhealth ptxls<CR>")
  editor:expect(shown.window, 'cargo build --release', 1)
end)
