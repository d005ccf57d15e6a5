"""The common words that variants are made of."""

from itertools import groupby

_WORDS = """
    area base bind body byte call case code copy data date edit file find flag form hash head item
    join keep kind line link list lock loop mode move name node open page path plan port read role
    rule send size step task test text time tree type unit user view wait word work zone
    agent array block build cache chain check class clear clock close count cover depth draft entry
    error event fetch field frame graph group guard image index input label layer level limit local
    match merge model order owner parse patch point query queue range reply route scope shape stack
    state store table token trace value write
    access action answer branch bucket buffer change client column commit config create cursor
    delete detail device domain driver engine export filter folder format handle header import
    insert layout length member memory method module number object option output packet parent
    policy record region remove report result review sample schema search server signal source
    status stream string symbol system target thread update window worker
    account address archive balance channel chapter cluster command comment compare compile connect
    console content context convert counter current default display element example feature history
    install invoice library machine manager message network package pattern payload pointer preview
    process product profile project release replace request restore section segment service session
    setting storage summary timeout version warning
    argument assembly building callback capacity category constant consumer contract customer
    database delivery document download duration encoding endpoint estimate external fragment
    function generate identity instance interval iterator language listener location manifest
    metadata operator optional original overflow password pipeline platform position priority
    progress property protocol provider question receiver register resource response schedule
    sequence snapshot standard strategy template terminal transfer variable
    algorithm attribute available benchmark character component condition configure container
    dimension directory exception execution extension framework generator important interface
    inventory migration namespace operation partition precision procedure processor reference
    selection signature statement structure threshold timestamp transform workspace
    allocation annotation assignment background collection comparison connection constraint
    controller conversion definition dependency deployment dictionary difference expression
    identifier initialize invocation management navigation permission production repository
    resolution separation simulation throughput transition validation
"""

WORDS_BY_LENGTH = {size: list(words) for size, words in groupby(_WORDS.split(), len)}
