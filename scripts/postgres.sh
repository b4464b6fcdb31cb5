#!/usr/bin/env bash
# A throwaway PostgreSQL server on loopback, from the programs in $PG_BIN.
# Usage: postgres.sh start|crash|stop <data folder> <port>
set -euo pipefail
action=$1 data=$2 port=$3

# PostgreSQL will not run as root.
as_owner() { if [ "$(id -u)" = 0 ]; then (cd / && setpriv --reuid nobody --regid nogroup --clear-groups "$@"); else "$@"; fi; }

case $action in
  start)
    if [ ! -f "$data/PG_VERSION" ]; then
      mkdir -p "$data"
      [ "$(id -u)" != 0 ] || chown nobody "$data"
      as_owner "$PG_BIN/initdb" -D "$data" -U postgres -A trust -E UTF8 --no-locale >/dev/null
    fi
    as_owner "$PG_BIN/pg_ctl" start -s -w -D "$data" -l "$data/log" -o "-p $port -h 127.0.0.1 -c unix_socket_directories=" >/dev/null
    ;;
  crash) as_owner "$PG_BIN/pg_ctl" stop -s -D "$data" -m immediate ;;
  stop) as_owner "$PG_BIN/pg_ctl" stop -s -D "$data" -m fast ;;
esac
