"""Print the folder for Python packages under the install prefix given as argument, relative to it.

A folder that this interpreter already searches wins, such as Debian's dist-packages.
"""

import site
import sys
import sysconfig
from pathlib import Path

prefix = Path(sys.argv[1])
searched = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
inside = [folder.relative_to(prefix) for folder in searched if folder.is_relative_to(prefix)]
standard = Path(sysconfig.get_path("platlib", "posix_prefix", {"platbase": str(prefix)}))
# The first part must be lib or lib64, or the prefix /usr would claim /usr/local/lib.
fitting = (folder for folder in inside if folder.parts[0].startswith("lib"))
print(next(fitting, standard.relative_to(prefix)))
