-- Neovim's package managers load a repository's root. The plug-in is in editors/nvim.
local repository = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2)))
local plugin = vim.fs.joinpath(vim.fn.fnamemodify(repository, ':p'), 'editors', 'nvim')
vim.opt.runtimepath:prepend(plugin)
dofile(vim.fs.joinpath(plugin, 'plugin', 'ptxls.lua'))
