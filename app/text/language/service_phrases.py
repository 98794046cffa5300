"""The talk that surrounds a customer's subject. Only training reads these lists."""

import re

# What only a help desk says. A sentence with one of these is stock text if it recurs.
SERVICE_TALK = re.compile(
    r"""(?ix) \b(?:
      how\ (?:can|may)\ (?:i|we)\ (?:help|assist) | what\ can\ (?:i|we)\ (?:help|do\ for)
    | anything\ (?:else|more)\ (?:that\ )?(?:(?:i|we)\ can|you\ need)
    | (?:i\ am|i['’]m)\ [^.!?\n]{0,30}?(?:assistant|bot)
    | (?:joined|left)\ the\ (?:chat|conversation|session) | you(?:\ are|['’]re)\ (?:now\ )?
        (?:chatting|connected|number\ \d++\ in) | (?:connect|transferr?)(?:ing)?\ you
    | (?:chat|conversation|session)\ (?:has\ |was\ |is\ |been\ )*+
        (?:ended|started|closed|transferred)
    | rate\ (?:this|our|your)\ (?:chat|conversation|experience|support) | will\ be\ with\ you
    | thanks?(?:\ you)?\ for\ (?:contacting|reaching\ out|chatting|waiting|holding|your\ patience)
    | thanks?(?:\ you)?\ for\ getting\ in\ touch | (?:could|can|please)\ (?:you\ )?rephrase
    | your\ (?:ticket|case|reference)\ (?:number|id)\ is | did\ (?:this|that)\ (?:help|answer)
    | let\ me\ (?:check|look|take\ a\ look) | sorry\ to\ hear | one\ moment | bear\ with\ me
    | happy\ to\ (?:help|assist)\ you | have\ a\ (?:great|nice|good|lovely)\ day
    | wie\ kann\ ich\ (?:ihnen|dir)\ [^.!?\n]{0,20}?helfen | dem\ chat\ beigetreten
    | einen\ moment\ bitte | comment\ puis-je\ vous\ aider
    | a\ rejoint\ (?:le\ chat|la\ conversation)
    | (?:en\ qué|cómo)\ puedo\ ayudar\w* | se\ ha\ unido\ al?\ (?:la\ )?(?:chat|conversación)
    | como\ posso\ (?:te\ )?ajudar | come\ posso\ aiutar\w* | hoe\ kan\ ik\ (?:je|u)\ helpen
    )\b"""
)

# In a chat these only acknowledge a message. In a survey, "great" is an answer.
PLEASANTRIES = """great, perfect, sure, cool, fine, good, awesome, brilliant, lovely, excellent,
    nice, alright, right, understood, got it, i see, will do, sounds good, that works, that helps,
    that worked, no problem, no worries, please, very much, so much, a lot, for your help,
    for the help, appreciate it, much appreciated, you too, you're welcome, welcome, cheers, super,
    prima, gut, alles klar, gerne, parfait, d'accord, vale, perfecto, claro, perfeito, perfetto"""

# Words about getting in touch, of which an opening can be made whatever the subject.
CONTACT_WORDS = """customer client caller member user patient guest called calling calls phoned
    rang contact contacted contacting emailed emailing writing written message messaging reaching
    touch states stated reports reported report reporting advised advises explained explaining
    mentioned complains complained complaining regarding concerning inform enquire inquire reason
    today name support team service department"""
