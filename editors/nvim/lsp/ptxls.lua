---@type vim.lsp.Config
return {
  cmd = { require('ptxls.server').program(), '--stdio' },
  filetypes = { 'ptx', 'nvsass' },
  root_markers = { 'ptxls.toml', '.git' },
  capabilities = { experimental = { ptxlsViews = true } },
  settings = {
    ptxls = {
      inlayHints = { symbols = true, costs = true, liveRegisters = false, scheduling = false, translation = false },
    },
  },
  -- One server sees every file, so a jump between two projects' files keeps its listing.
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,
  before_init = function(params, config)
    params.initializationOptions = config.settings
  end,
  handlers = {
    ['workspace/inlayHint/refresh'] = function(_, _, context)
      require('ptxls.annotations').refresh_hints(context.client_id)
      return vim.NIL
    end,
    ['ptxls/refreshViews'] = function(_, source)
      require('ptxls.view').refresh_all_of(source.uri)
    end,
  },
  -- What code lenses and code actions run.
  commands = {
    ['ptxls.showPtxPlus'] = function(command, context)
      require('ptxls.translation').show(context.bufnr, command.arguments[2] --[[@as lsp.Position?]])
    end,
    ['ptxls.showPtx'] = function(command, context)
      require('ptxls.translation').show(context.bufnr, command.arguments[2] --[[@as lsp.Position?]], 'ptx')
    end,
    ['ptxls.showCuda'] = function(command, context)
      require('ptxls.translation').show(context.bufnr, command.arguments[2] --[[@as lsp.Position?]], 'cuda')
    end,
    ['ptxls.goToRegisterPeak'] = function(command, context)
      require('ptxls.tuning').to_register_peak(context.bufnr, command.arguments[2] --[[@as lsp.Position]])
    end,
    ['ptxls.controlFlowGraph'] = function(command, context)
      require('ptxls.graph').show_blocks(context.bufnr, command.arguments[2] --[[@as lsp.Position]])
    end,
  },
}
