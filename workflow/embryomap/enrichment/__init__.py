"""Test co-clusters, modules and hubs for enriched terms. Start reading at `enriching.enrich`."""
