# Sourced by the other scripts, from the repository's root. The virtual environment is .venv,
# or $GBPIXEL_VENV.

venv=${GBPIXEL_VENV:-$PWD/.venv}

# apt_install PACKAGE...
apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "Install $* with your system's package manager, then run this again." >&2
    exit 2
  fi
  local sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq >&2
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

make_venv() {
  local python
  for python in python3 python3.13 python3.12 python3.11 ""; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  if [ -z "$python" ]; then
    echo "gb-pixel-env needs Python 3.11 or newer. Install it, then run this again." >&2
    exit 2
  fi
  "$python" -c 'import ensurepip' 2>/dev/null || apt_install "$python-venv"
  "$python" -m venv "$venv"
}

# pip_install NAME ARGUMENT...: skipped if step NAME is already done for this pyproject.toml.
pip_install() {
  local stamp=$venv/installed-$1
  shift
  [ -x "$venv/bin/pip" ] || make_venv
  if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing $* into $venv" >&2
    "$venv/bin/pip" install --quiet "$@" >&2 || return
    cp pyproject.toml "$stamp"
  fi
}

install_for_development() {
  local missing=() apt= extra
  command -v git >/dev/null || missing+=(git)
  command -v sdcc >/dev/null || missing+=(sdcc)
  command -v Xvfb >/dev/null || missing+=(xvfb)
  command -v xdotool >/dev/null || missing+=(xdotool)
  compgen -G "/usr/lib/*/libretro/gambatte_libretro.so" >/dev/null ||
    [ -n "${GBPIXEL_GAMBATTE:-}" ] || missing+=(libretro-gambatte)
  [ -x "$venv/bin/pip" ] || make_venv # first, since it may need apt-get too
  if [ ${#missing[@]} -gt 0 ] && ! command -v apt-get >/dev/null; then
    echo "There is no apt-get to install ${missing[*]}. Tests that need them will be skipped." >&2
  elif [ ${#missing[@]} -gt 0 ] && [ "$(id -u)" = 0 ]; then
    apt_install "${missing[@]}" &
    apt=$!
  elif [ ${#missing[@]} -gt 0 ]; then
    apt_install "${missing[@]}" # sudo may ask for a password
  fi
  # Only the modules that get used are compiled, once: the tests start hundreds of processes.
  unset PYTHONDONTWRITEBYTECODE
  if command -v apt-get >/dev/null; then
    pip_install torch --no-compile torch==2.13.0
    pip_install development --no-compile --editable ".[train,cluster,minari,dev,docs,atari-test]"
  else
    pip_install base --no-compile --editable ".[dev,docs]"
    for extra in train cluster minari atari-test; do
      pip_install "$extra" --no-compile --editable ".[$extra]" ||
        echo "The $extra extra did not install here. Tests that need it will be skipped." >&2
    done
  fi
  [ -z "$apt" ] || wait "$apt"
}
