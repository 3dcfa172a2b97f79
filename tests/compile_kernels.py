"""Compiles the common kernels on all cores, so that no worker waits for another's."""

import dacs

if __name__ == "__main__":
    # People who walk, meet and can fall use nearly all of them.
    dacs.run("crossing", overrides={"duration": 0.1})
