# The globals that selene accepts: those of Lua 5.1, and Neovim's.
base: lua51
globals:
  vim:
    any: true
