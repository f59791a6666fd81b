"""Write small files as microscopes do, where no library writes them."""

import struct

import numpy as np
import tifffile
import zarr

OME = '<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{}">{}</OME>'


def save_lif(path, series, dyes=(), attachment=""):
    """Write (name, values) pairs, whose values are 16-bit and have the axes Z, C, Y and X."""

    def text(string):
        return struct.pack("<BI", 0x2A, len(string)) + string.encode("utf-16-le")

    elements, blocks = "", b""
    for number, (name, values) in enumerate(series):
        depth, count, height, width = values.shape
        plane = values[0, 0].nbytes
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="12" Min="0" Max="4095" '
            f'NameOfMeasuredQuantity="" Unit="" LUTName="{["Blue", "Red", "Green", "Gray"][n]}" '
            f'IsLUTInverted="0" BitInc="0" BytesInc="{n * plane}"><ChannelProperty><Key>DyeName'
            f"</Key><Value>{dyes[n] if dyes else ''}</Value></ChannelProperty></ChannelDescription>"
            for n in range(count)
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{n}" NumberOfElements="{size}" Origin="0" Unit="m" '
            f'Length="{(size - 1) * 5e-7}" BitInc="0" BytesInc="{step}"/>'
            for n, size, step in ((1, width, 2), (2, height, 2 * width), (3, depth, count * plane))
        )
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription>{attachment}</Image></Data>"
            f'<Memory Size="{values.nbytes}" MemoryBlockID="MemBlock_{number}"/></Element>'
        )
        head = struct.pack("<BQ", 0x2A, values.nbytes) + text(f"MemBlock_{number}")
        blocks += struct.pack("<II", 0x70, len(head)) + head + values.tobytes()
    head = text(
        f'<LMSDataContainerHeader Version="2"><Element Name="a"><Children>{elements}</Children>'
        "</Element></LMSDataContainerHeader>"
    )
    path.write_bytes(struct.pack("<II", 0x70, len(head)) + head + blocks)


def save_ome_set(folder, values, name_of, companion=False, tag=""):
    """Write (position, Z, C, Y, X) values as an OME-TIFF set, and return its TIFFs.

    `name_of` is formatted with p, z and c to give each plane's file. `tag` goes into the UUIDs.
    """
    positions, depth, count, height, width = values.shape
    pages, images = {}, ""
    for p in range(positions):
        entries = "".join(f'<Channel ID="Channel:{p}:{c}"/>' for c in range(count))
        for c, z in np.ndindex(count, depth):
            name = name_of.format(p=p, z=z, c=c)
            own = pages.setdefault(name, [])
            entries += (
                f'<TiffData FirstZ="{z}" FirstC="{c}" IFD="{len(own)}">'
                f'<UUID FileName="{name}">urn:uuid:{tag}{name}</UUID></TiffData>'
            )
            own.append(values[p, z, c])
        images += (
            f'<Image ID="Image:{p}" Name="Pos{p}"><Pixels ID="Pixels:{p}" DimensionOrder="XYZCT" '
            f'Type="uint16" SizeX="{width}" SizeY="{height}" SizeZ="{depth}" SizeC="{count}" '
            f'SizeT="1" PhysicalSizeX="0.5">{entries}</Pixels></Image>'
        )
    if companion:
        (folder / "set.companion.ome").write_text(OME.format("urn:uuid:companion", images))
        images = '<BinaryOnly MetadataFile="set.companion.ome" UUID="urn:uuid:companion"/>'
    for name, planes in pages.items():
        description = OME.format(f"urn:uuid:{tag}{name}", images)
        options = {"description": description, "metadata": None, "photometric": "minisblack"}
        tifffile.imwrite(folder / name, np.array(planes), **options)
    return [folder / name for name in pages]


def save_zarr(path, values, version="0.5", names=(), inner=""):
    """Write (Z, C, Y, X) values as an OME-Zarr image, at the root or in the group `inner`."""
    root = zarr.open_group(path, mode="a", zarr_format=3 if version == "0.5" else 2)
    group = root.require_group(inner) if inner else root
    stored = np.moveaxis(values, 1, 0)[None]
    for level in (0, 1):
        shrunk = np.ascontiguousarray(stored[..., :: level + 1, :: level + 1])
        group.create_array(str(level), data=shrunk, chunks=(1, 1, 2, *shrunk.shape[-2:]))
    axes = [{"name": "t", "type": "time"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "nanometer"} for name in "zyx"]
    datasets = [
        {
            "path": str(level),
            "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 2000, step, step]}],
        }
        for level, step in enumerate((500, 1000))
    ]
    attributes = {"multiscales": [{"axes": axes, "datasets": datasets}]}
    if names:
        attributes["omero"] = {"channels": [{"label": name, "color": "00FF00"} for name in names]}
    group.attrs.update(
        {"ome": attributes | {"version": version}} if version == "0.5" else attributes
    )
