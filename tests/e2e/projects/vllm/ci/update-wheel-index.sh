#!/bin/sh
echo "indexed the wheels of $VSPEC_COMMIT"
