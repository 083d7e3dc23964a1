-- Where the plug-in lies.
local M = {}

local this_file = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p')

M.plugin = vim.fn.fnamemodify(this_file, ':h:h:h')
M.repository = vim.fn.fnamemodify(M.plugin, ':h:h')

return M
