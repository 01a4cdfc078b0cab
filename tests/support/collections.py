"""Collections that are filled without a server."""

from contextlib import closing

from webthinker.tools.collections.files import Upload
from webthinker.tools.collections.store import Collections


def add(collection, name, content, on_clash="refuse"):
    if isinstance(content, str):
        content = content.encode()
    with closing(Upload(Collections(collection.folder.parents[1]), collection.id, name, 0)) as upload:
        upload.write(content)
        return upload.finish(on_clash)


def collection_of(home, name, files):
    collection = Collections(home).create(name)
    for path, content in files.items():
        add(collection, path, content)
    return collection
