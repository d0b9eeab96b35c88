# Sourced by the other tools, from the top of the checkout. It finds or installs an R that can build histboost.
#
#   HISTBOOST_R     which R to use: path, conda or debian. The default, auto, takes the first of these that works.
#   HISTBOOST_ENV   where the conda environment is kept; the default is ~/.cache/histboost/env
# shellcheck shell=bash

library=$PWD/build/library
mkdir -p "$library"
export R_LIBS=$library${R_LIBS:+:$R_LIBS}
cores=$(getconf _NPROCESSORS_ONLN)
export MAKEFLAGS=${MAKEFLAGS:--j$cores}
r_packages=(Rcpp RcppEigen cli jsonlite Matrix rlang)
needs_gtest=no

say() { echo "histboost: $*" >&2; }
die() {
  say "$@"
  exit 1
}

missing_r_packages() {
  Rscript -e 'cat(Filter(function(name) system.file(package = name) == "", commandArgs(TRUE)))' "${r_packages[@]}"
}

can_compile() {
  local header=string
  [ "$needs_gtest" = no ] || header=gtest/gtest.h
  command -v Rscript >/dev/null && command -v make >/dev/null &&
    Rscript -e 'quit(status = getRversion() < "4.2")' &&
    echo "#include <$header>" | eval "$(R CMD config CXX17) $(R CMD config CPPFLAGS) -std=c++17 -x c++ -E -" &>/dev/null
}

is_ready() { can_compile && [ -z "$(missing_r_packages)" ]; }

use_r_on_path() {
  can_compile || return 1
  local missing
  read -ra missing <<<"$(missing_r_packages)"
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]} from CRAN into $library"
  Rscript -e 'repos <- sub("@CRAN@", "https://cloud.r-project.org", getOption("repos"))' \
    -e 'install.packages(commandArgs(TRUE), .libPaths()[1], repos, quiet = TRUE)' "${missing[@]}" >&2
  is_ready
}

use_conda() {
  local prefix=${HISTBOOST_ENV:-${XDG_CACHE_HOME:-$HOME/.cache}/histboost/env} old_path=$PATH tool verb=create
  # A copy of the file that the environment was last made from.
  local made_from=$prefix/histboost-environment.yml
  export PATH=$prefix/bin:$PATH
  cmp -s environment.yml "$made_from" && [ -x "$prefix/bin/R" ] && is_ready && return 0
  [ ! -d "$prefix/conda-meta" ] || verb=update
  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    say "installing the packages of environment.yml in $prefix with $tool"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env "$verb" --quiet --prefix "$prefix" --file environment.yml >&2 &&
      hash -r && is_ready && cp environment.yml "$made_from" && return 0
  done
  export PATH=$old_path
  return 1
}

debian_packages() {
  echo r-base-dev "${r_packages[@]/#/r-cran-}" | tr '[:upper:]' '[:lower:]'
  [ "$needs_gtest" = no ] || echo libgtest-dev
}

apt_install() {
  command -v apt-get >/dev/null || return 1
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  say "installing $* with apt-get"
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

# Installs those of these Debian packages that are missing.
require_debian() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

use_debian() {
  export PATH=/usr/bin:$PATH
  [ -x /usr/bin/R ] && is_ready && return 0
  # shellcheck disable=SC2046
  apt_install $(debian_packages) && hash -r && is_ready
}

use_chosen_r() {
  case ${HISTBOOST_R:-auto} in
    auto) use_r_on_path || use_conda || use_debian ;;
    path) use_r_on_path ;;
    conda) use_conda ;;
    debian) use_debian ;;
    *) die "HISTBOOST_R is '$HISTBOOST_R', but must be auto, path, conda or debian." ;;
  esac
}

# The arguments are the R packages that the tool needs besides those that histboost imports.
find_r() {
  r_packages+=("$@")
  use_chosen_r || {
    say "could not find or install an R that can build the package (HISTBOOST_R is ${HISTBOOST_R:-auto})."
    say "Do one of these, and try again:"
    say "- install micromamba, mamba or conda;"
    say "- on Debian 12, Ubuntu 24.04 or later: sudo apt-get install $(debian_packages | xargs);"
    say "- install R 4.2 or later, make, a C++17 compiler, GoogleTest (for tools/test) and the R packages ${r_packages[*]}."
    exit 1
  }
  say "using $(R --version | head -n 1) at $(command -v R)"
}

# The programs that exported models are tested in, and the scoring library. A test skips if its program is absent.
find_serving_tools() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/histboost/serving conda
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if [ -n "$conda" ] && ! cmp -s tools/serving.yml "$prefix/histboost-environment.yml"; then
    say "installing the packages of tools/serving.yml in $prefix"
    rm -rf "$prefix"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$conda" env create --quiet --prefix "$prefix" --file tools/serving.yml >&2 &&
      cp tools/serving.yml "$prefix/histboost-environment.yml"
  fi
  export HISTBOOST_SERVING=$prefix/bin HISTBOOST_SCORING=$PWD/build/scoring
  : "${HISTBOOST_POSTGRES:=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)}"
  export HISTBOOST_POSTGRES
  [ -x "$prefix/bin/cmake" ] || return 0
  {
    CC=$(R CMD config CC) CXX=$(R CMD config CXX17) LDFLAGS=$(R CMD config LDFLAGS) CFLAGS="-Wall -Wextra -Werror" \
      "$prefix/bin/cmake" -B build/scoring -DHISTBOOST_TESTS=ON && "$prefix/bin/cmake" --build build/scoring
  } >build/scoring.log 2>&1 || die "the scoring library did not build: $(tail -n 40 build/scoring.log)"
}

install_package() {
  say "building the package, which takes a few minutes the first time (log: build/install.log)"
  R CMD INSTALL --library="$library" . >build/install.log 2>&1 || {
    tail -n 60 build/install.log >&2
    exit 1
  }
  grep '^histboost:' build/install.log >&2
}
